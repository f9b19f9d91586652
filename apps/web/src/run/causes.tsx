import { Fragment, useMemo, type ReactNode } from 'react';
import { counted, listed, rankOf, replayedEffectOf, type RunDiff } from '#model';
import { capitalized, evidenceOf, type CauseEvidence } from '#report';
import { Badge } from '../parts/badge.js';
import { Card } from '../parts/section.js';
import { Clues } from './clues.js';
import { ColumnLink } from './column-link.js';

const MAX_PLACES = 8;
const MAX_COLUMNS = 4;

interface CausesProps {
  report: RunDiff;
  hrefOf: (node: string) => string;
  noteOf: ((incidentId: string) => ReactNode) | undefined;
}

/** A card for each cause, with its evidence and its reach, and one for the other edits. */
export function Causes({ report, hrefOf, noteOf }: CausesProps): ReactNode {
  const { causes, edits } = useMemo(() => evidenceOf(report), [report]);
  return (
    <>
      {causes.map((cause) => (
        <Cause key={cause.source} cause={cause} report={report} hrefOf={hrefOf}>
          {[...new Set(cause.findings.flatMap(({ incidentId }) => incidentId ?? []))].map((id) => (
            <Fragment key={id}>{noteOf?.(id)}</Fragment>
          ))}
        </Cause>
      ))}
      {edits.length > 0 && (
        <Card title={causes.length > 0 ? 'Other edits' : 'Edits'}>
          <Clues clues={edits} />
        </Card>
      )}
    </>
  );
}

interface CauseProps extends Omit<CausesProps, 'noteOf'> {
  cause: CauseEvidence;
  /** Only the evidence, for a page that tells the severity and the reach itself. */
  alone?: boolean;
  /** They come under the evidence. */
  children: ReactNode;
}

export function Cause({ cause, report, hrefOf, alone, children }: CauseProps): ReactNode {
  const { source, severity, basis, clues, findings } = cause;
  const own = findings.filter(({ node }) => node === source);
  const [lead] = (own.length > 0 ? own : findings).toSorted((a, b) => rankOf(b.severity) - rankOf(a.severity));
  const isTold = clues.length > 0 && lead && (lead.rule === 'logicChanged' || report.summary.includes(lead.message));
  const origin = report.nodes.find(({ name }) => name === source);
  const edited = (origin && replayedEffectOf(origin))?.columns.map(({ name }) => name) ?? [];
  const columns = [...new Set([...own.flatMap(({ column }) => column ?? []), ...edited])];
  return (
    <section className="card cause" aria-label={`Cause ${source}`}>
      <div>
        <div className="row">
          <h2>
            Why <a href={hrefOf(source)}>{source}</a>
          </h2>
          {!alone && <Badge status={severity} />}
          {basis && <span className="muted">{capitalized(basis)}</span>}
        </div>
        {lead && !isTold && (
          <p>
            In {lead.node}, {lead.message.replace(/(?<![.!?])$/, '.')}
          </p>
        )}
        <Clues clues={clues} />
        {children}
      </div>
      {!alone && (
        <Reach
          reach={[...(columns.length > 0 ? [{ node: source, columns }] : []), ...cause.reach]}
          exposures={cause.exposures}
          hrefOf={hrefOf}
        />
      )}
    </section>
  );
}

function Reach({
  reach,
  exposures,
  hrefOf,
}: Pick<CauseEvidence & CausesProps, 'reach' | 'exposures' | 'hrefOf'>): ReactNode {
  if (reach.length + exposures.length === 0) return null;
  return (
    <div>
      <h3>Where it shows</h3>
      <ul className="reach">
        {reach.slice(0, MAX_PLACES).map(({ node, columns }) => (
          <li key={node}>
            <a href={hrefOf(node)}>{node}</a>
            {columns.slice(0, MAX_COLUMNS).map((column) => (
              <ColumnLink key={column} node={node} column={column} />
            ))}
            {columns.length > MAX_COLUMNS && <span className="muted">and {columns.length - MAX_COLUMNS} more</span>}
            {columns.length === 0 && <span className="muted">its rows</span>}
          </li>
        ))}
        {reach.length > MAX_PLACES && <li className="muted">and {counted(reach.length - MAX_PLACES, 'more node')}</li>}
      </ul>
      {exposures.length > 0 && <p className="muted">Used by {listed(exposures, MAX_PLACES)}.</p>}
    </div>
  );
}
