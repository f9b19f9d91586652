import { useMemo, type ReactNode } from 'react';
import { counted, rankOf, type RunDiff } from '#model';
import { capitalized, evidenceOf, type CauseEvidence } from '#report';
import { Badge } from '../parts/badge.js';
import { Card } from '../parts/section.js';
import { Clues } from './clues.js';
import { ColumnLink } from './column-link.js';

const MAX_PLACES = 8;
const MAX_COLUMNS = 4;

interface Linked {
  hrefOf: (node: string) => string;
}

/** A card for each cause, with its evidence and its reach, and one for the other edits. */
export function Causes({ report, hrefOf }: Linked & { report: RunDiff }): ReactNode {
  const { causes, edits } = useMemo(() => evidenceOf(report), [report]);
  return (
    <>
      {causes.map((cause) => (
        <Cause key={cause.source} cause={cause} hrefOf={hrefOf} />
      ))}
      {edits.length > 0 && (
        <Card title={causes.length > 0 ? 'Other edits' : 'Edits'}>
          <Clues clues={edits} />
        </Card>
      )}
    </>
  );
}

function Cause({ cause, hrefOf }: Linked & { cause: CauseEvidence }): ReactNode {
  const { source, severity, basis, clues, findings, reach, exposures } = cause;
  const own = findings.filter(({ node }) => node === source);
  const [lead] = (own.length > 0 ? own : findings).toSorted((a, b) => rankOf(b.severity) - rankOf(a.severity));
  const places = [{ node: source, columns: [...new Set(own.flatMap(({ column }) => column ?? []))] }, ...reach];
  return (
    <section className="card cause" aria-label={`Cause ${source}`}>
      <div>
        <div className="row">
          <h2>
            Why <a href={hrefOf(source)}>{source}</a>
          </h2>
          <Badge status={severity} />
          {basis && <span className="muted">{capitalized(basis)}</span>}
        </div>
        {lead && !clues.some(({ kind }) => kind === 'proved') && (
          <p>
            In {lead.node}, {lead.message.replace(/(?<![.!?])$/, '.')}
          </p>
        )}
        <Clues clues={clues} />
      </div>
      <div>
        <h3>Where it shows</h3>
        <ul className="reach">
          {places.slice(0, MAX_PLACES).map(({ node, columns }) => (
            <li key={node}>
              <a href={hrefOf(node)}>{node}</a>
              {columns.slice(0, MAX_COLUMNS).map((column) => (
                <ColumnLink key={column} node={node} column={column} />
              ))}
              {columns.length > MAX_COLUMNS && <span className="muted">and {columns.length - MAX_COLUMNS} more</span>}
              {columns.length === 0 && node !== source && <span className="muted">its rows</span>}
            </li>
          ))}
          {places.length > MAX_PLACES && (
            <li className="muted">and {counted(places.length - MAX_PLACES, 'more node')}</li>
          )}
        </ul>
        {exposures.length > 0 && <p className="muted">Used by {exposures.join(', ')}.</p>}
      </div>
    </section>
  );
}
