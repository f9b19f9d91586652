import { useMutation } from '@tanstack/react-query';
import { ChartLine, Download, Rows3 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  counted,
  fragmentOf,
  type DifferingRow,
  type NodeDiff,
  type Page,
  type RowsProfile,
  type RunDiff,
} from '#model';
import { saveFile } from '../parts/save-file.js';
import { Section } from '../parts/section.js';
import { Failure, Warning } from '../parts/states.js';
import { usePlace } from '../place.js';
import { NodeDetail } from '../run/node-detail.js';
import { Paged, useAnswer } from '../server/answer.js';
import { pipelineUrl, request, type Query, type Scope } from '../server/api.js';
import { Needs, useMay } from '../server/may.js';
import { RowsTable, SampleRows } from '../table/rows-table.js';

const PAGE = 25;
const WAIT_SECONDS = 300;

/** A node's evidence, with what only a server has: its profiles, all its differing rows, and its history. */
export function ServedNode({ scope, report, node }: { scope: Scope; report: RunDiff; node: NodeDiff }): ReactNode {
  const place = usePlace();
  const { name, baseline, table } = node;
  const seesRows = useMay('rows', scope.pipeline);
  const profileUrl = (run: string | undefined): string | undefined =>
    seesRows && run !== undefined && table?.left && table.right
      ? pipelineUrl(scope, ['runs', run, 'nodes', name, 'profile'])
      : undefined;
  const before = useAnswer<RowsProfile>(profileUrl(baseline?.id)).data;
  const after = useAnswer<RowsProfile>(profileUrl(report.run.id)).data;
  const differing = table?.rows && baseline ? table.rows.added + table.rows.removed + table.rows.changed : 0;
  const rows = !seesRows ? (
    <Needs what="Seeing rows and distributions" role="rows" />
  ) : place.rows === 'all' ? (
    <AllRows
      scope={scope}
      query={{ from: baseline?.id, to: report.run.id, node: name }}
      keyedBy={table?.rows?.key ?? []}
    />
  ) : (
    table?.rows && (
      <>
        <SampleRows samples={table.samples} counts={table.rows} />
        <div className="row">
          <a className="button" href={fragmentOf({ ...place, rows: 'all' })}>
            <Rows3 />
            Show {differing === 1 ? 'the whole row' : `all ${counted(differing, 'differing row')}`}
          </a>
        </div>
      </>
    )
  );
  return (
    <NodeDetail
      node={node}
      findings={report.findings}
      profiles={before && after && { before, after }}
      rows={differing > 0 || (table && !seesRows) ? rows : undefined}
      links={
        <a className="button" href={fragmentOf({ view: 'history', ...scope, node: name })}>
          <ChartLine />
          History
        </a>
      }
    />
  );
}

function AllRows({ scope, query, keyedBy }: { scope: Scope; query: Query; keyedBy: string[] }): ReactNode {
  const place = usePlace();
  const download = useMutation({
    async mutationFn() {
      const url = pipelineUrl(scope, ['compare', 'rows', 'download'], { ...query, wait: WAIT_SECONDS });
      const response = await request(url);
      if (response.status === 202) throw new Error('The rows are still being found. Try again once they show here.');
      const cut = response.headers.get('Driftline-Truncated') === 'true' ? '-first-rows' : '';
      saveFile(`${query.node}-${query.from}-${query.to}${cut}.csv`, await response.blob());
    },
  });
  const buttons = (
    <>
      <a className="button" href={fragmentOf({ ...place, rows: undefined })}>
        Show the samples
      </a>
      <button disabled={download.isPending} onClick={() => download.mutate()}>
        <Download />
        Download CSV
      </button>
    </>
  );
  return (
    <Section title="All differing rows" aside={buttons}>
      {download.error && <Failure error={download.error} />}
      <Paged<Page<DifferingRow> & { truncated: boolean }>
        url={pipelineUrl(scope, ['compare', 'rows'], query)}
        size={PAGE}
        pending="Finding every row that differs."
      >
        {({ items, truncated }) => (
          <>
            {truncated && (
              <Warning>
                The server keeps only the first of so many rows. <code>driftline diff -o</code> writes them all.
              </Warning>
            )}
            <RowsTable label="All differing rows" rows={items} keyedBy={keyedBy} pageSize={PAGE} />
          </>
        )}
      </Paged>
    </Section>
  );
}
