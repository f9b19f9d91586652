import { Download } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { counted, formatDuration, type TableDiff } from '#model';
import { saveFile } from '../parts/save-file.js';
import { Card } from '../parts/section.js';
import { Failure } from '../parts/states.js';
import { TableBadge } from '../table/table-badge.js';
import { TableView } from '../table/table-view.js';
import { commandOf } from './engine/limits.js';
import { Command, Running } from './notices.js';
import { useJob } from './use-job.js';
import type { Request } from './worker.js';

/** A finished diff and its exports. It takes the focus when it appears. */
export function Result({ request, diff }: { request: Request; diff: TableDiff }): ReactNode {
  const { state, start, stop } = useJob('exportAll');
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    section.current?.focus({ preventScroll: true });
    section.current?.scrollIntoView();
  }, []);
  const { added = 0, removed = 0, changed = 0 } = diff.rows ?? {};
  const differing = added + removed + changed;
  return (
    <section ref={section} className="result" tabIndex={-1} aria-label="Result">
      <Card
        title="Result"
        aside={
          <>
            {diff.durationMs !== undefined && <span className="muted">{formatDuration(diff.durationMs)}</span>}
            <TableBadge status={diff.status} />
          </>
        }
      >
        <div className="row">
          {(['json', 'csv'] as const).map((format) => (
            <button
              key={format}
              onClick={() => start({ ...request, format }, (file) => saveFile(`${diff.name}-diff.${format}`, file))}
            >
              <Download />
              Export {format.toUpperCase()}
            </button>
          ))}
          {state.is === 'running' ? (
            <Running step={state.step} cancel={() => stop('cancelled')} />
          ) : (
            differing > 0 && (
              <span className="muted">An export holds every differing row: {counted(differing, 'row')}.</span>
            )
          )}
        </div>
        {state.is === 'failed' && <Failure error={state.problem} />}
        <TableView diff={diff} />
        <Command text={commandOf(request.left.name, request.right.name, request.options)}>
          The same diff on the command line, which also looks for patterns in the changes:
        </Command>
      </Card>
    </section>
  );
}
