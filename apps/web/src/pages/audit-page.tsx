import type { ReactNode } from 'react';
import { DEFAULT_ENVIRONMENT, fragmentOf, type AuditAction, type AuditEntry, type Page } from '#model';
import { Choice } from '../parts/choice.js';
import { DataTable, type Column } from '../parts/data-table.js';
import { Title } from '../parts/frame.js';
import { Empty } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { usePlace } from '../place.js';
import { Paged } from '../server/answer.js';
import { urlOf, type Scope } from '../server/api.js';
import { incidentHref, runHref, runsHref, scopeName } from './links.js';

const PAGE = 25;

const ACTIONS: Record<AuditAction, string> = {
  'incident.accepted': 'Accepted incidents',
  'finding.accepted': 'Accepted findings',
  'run.accepted': 'Accepted runs',
  'silence.created': 'Added silences',
  'silence.ended': 'Ended silences',
  'pipeline.retired': 'Retired pipelines',
  'pipeline.restored': 'Restored pipelines',
};

/** Who accepted, silenced or retired what, and why. Choosing a person or a pipeline shows only theirs. */
export function AuditPage(): ReactNode {
  const place = usePlace();
  const { pipeline, actor, action } = place;
  const columns: Column<AuditEntry>[] = [
    {
      title: 'When',
      cell: ({ at }) => (
        <span className="muted">
          <Time at={at} />
        </span>
      ),
    },
    {
      title: 'Who',
      cell: (entry) => (
        <a className="quiet" href={fragmentOf({ ...place, actor: entry.actor })}>
          {entry.actor}
        </a>
      ),
    },
    {
      title: 'Pipeline',
      cell: (entry) =>
        entry.pipeline !== null && (
          <a className="quiet" href={fragmentOf({ ...place, pipeline: entry.pipeline })}>
            {scopeName(scopeIn(entry))}
          </a>
        ),
    },
    {
      title: 'What, and why',
      kind: 'wide',
      cell: (entry) => (
        <>
          <a href={hrefOf(entry)}>{entry.summary}</a>
          {entry.comment && <blockquote>{entry.comment}</blockquote>}
        </>
      ),
    },
  ];
  return (
    <>
      <Title text="Audit">
        {(actor ?? pipeline) && (
          <span className="muted">
            Only {actor && `by ${actor}`} {pipeline && `in ${pipeline}`} ·{' '}
            <a href={fragmentOf({ view: 'audit', action })}>Clear</a>
          </span>
        )}
        <Choice name="action" label="Action" all="All actions" options={Object.entries(ACTIONS)} />
      </Title>
      <Paged<Page<AuditEntry>> url={urlOf(['audit'], { pipeline, actor, action })} size={PAGE} live>
        {({ items }) =>
          items.length > 0 ? (
            <div className="card">
              <DataTable label="Audit" items={items} columns={columns} pageSize={PAGE} stacks />
            </div>
          ) : (
            <Empty title="Nothing is recorded">
              Each acceptance and silence is listed here, with who gave it and why.
            </Empty>
          )
        }
      </Paged>
    </>
  );
}

const scopeIn = ({ pipeline, environment }: AuditEntry): Scope => ({
  pipeline: pipeline ?? '',
  environment: environment ?? DEFAULT_ENVIRONMENT,
});

function hrefOf(entry: AuditEntry): string {
  const { action, target, findings } = entry;
  if (action === 'run.accepted') return runHref(scopeIn(entry), target);
  if (action.startsWith('silence'))
    return fragmentOf({ view: 'silences', status: action === 'silence.ended' ? 'ended' : undefined });
  const incident = action === 'incident.accepted' ? target : findings[0]?.incidentId;
  return incident ? incidentHref(incident) : runsHref(scopeIn(entry));
}
