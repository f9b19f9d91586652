import { BellOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted, DEFAULT_ENVIRONMENT, type AttentionRow } from '#model';
import { incidentHref, runHref, runsHref } from '../pages/links.js';
import { Badge, STATUSES } from '../parts/badge.js';
import { Ago, timeText } from '../parts/time.js';
import { partsOf } from '../run/summary.js';
import { absenceOf } from './standing.js';

/** One line for a pipeline that is well, and under it the reason for one that is not. */
export function PipelineRow(row: AttentionRow): ReactNode {
  const { pipeline, environment, status, owner, silenced, lastRun } = row;
  return (
    <li>
      <Badge status={status} />
      <div className="name">
        <a href={runsHref(row)}>
          {pipeline} {environment !== DEFAULT_ENVIRONMENT && <span className="tag">{environment}</span>}
        </a>
        {silenced && (
          <span className="tag">
            <BellOff />
            Silenced
          </span>
        )}
      </div>
      <span className="owner muted" title={owner ?? undefined}>
        {owner}
      </span>
      <Strip {...row} />
      <span className="last muted">{lastRun && <Ago at={lastRun.startedAt} />}</span>
      <Reason {...row} />
    </li>
  );
}

function Reason(row: AttentionRow): ReactNode {
  const { status, incident, openIncidents, lastRun } = row;
  const absence = absenceOf(row);
  const isUnchecked = status === 'error' && lastRun;
  if (!absence && !incident && !isUnchecked) return null;
  return (
    <div className="reason">
      {absence && <p className="muted">{absence}</p>}
      {isUnchecked && <a href={runHref(row, lastRun.id)}>{partsOf(lastRun.summary)[0]}</a>}
      {incident && !isUnchecked && <a href={incidentHref(incident.id)}>{partsOf(incident.summary)[0]}</a>}
      {incident && (
        <p className="muted">
          Opened <Ago at={incident.openedAt} />
          {openIncidents > 1 && (
            <>
              {' '}
              · <a href={runsHref(row)}>{counted(openIncidents - 1, 'more incident')}</a>
            </>
          )}
        </p>
      )}
    </div>
  );
}

/** The last runs, oldest first. The graver a verdict, the taller its bar. The pipeline's own page links to each. */
function Strip({ recent, status }: AttentionRow): ReactNode {
  const runs = recent.toReversed().map((run) => ({ ...run, status: run.accepted ? 'ok' : run.status }));
  const sound = runs.filter((run) => run.status === 'ok').length;
  return (
    <span
      className={`strip ${['stopped', 'retired'].includes(status) ? 'faded' : ''}`}
      role="img"
      aria-label={`${sound} OK of its last ${counted(runs.length, 'run')}`}
    >
      {runs.map((run) => (
        <span key={run.id} className={run.status} title={`${timeText(run.startedAt)}: ${STATUSES[run.status].word}`} />
      ))}
    </span>
  );
}
