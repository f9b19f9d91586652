import type { ReactNode } from 'react';
import type { Incident } from '#model';
import { incidentHref } from '../pages/links.js';
import { Badge } from '../parts/badge.js';
import { Time } from '../parts/time.js';
import { partsOf } from '../run/summary.js';

const ENDINGS = {
  mended: 'was mended',
  accepted: 'was accepted',
  removed: 'left with its node',
  adopted: 'became the baseline',
  moved: 'was traced to another incident',
};

export function Incidents({ incidents }: { incidents: Incident[] }): ReactNode {
  return (
    <ul className="incidents">
      {incidents.map((incident) => (
        <li key={incident.id}>
          <LifeBadge {...incident} />
          <div>
            <a href={incidentHref(incident.id)}>{partsOf(incident.summary)[0]}</a> {partsOf(incident.summary)[1]}
            <p className="muted">
              <Life {...incident} />
              {incident.owner && ` Owner: ${incident.owner}.`}
            </p>
          </div>
        </li>
      ))}
    </ul>
  );
}

/** Of an incident or of one of its findings. */
export function LifeBadge({
  status,
  severity,
  resolution,
}: Pick<Incident, 'status' | 'severity' | 'resolution'>): ReactNode {
  if (status === 'open') return <Badge status={severity} />;
  return <Badge status="ok">{resolution === 'accepted' ? 'Accepted' : 'Resolved'}</Badge>;
}

export function Life({ openedAt, resolvedAt, resolution }: Incident): ReactNode {
  return resolvedAt === null || resolution === null ? (
    <>
      It has been open since <Time at={openedAt} />.
    </>
  ) : (
    <>
      It opened <Time at={openedAt} />, and {ENDINGS[resolution]} <Time at={resolvedAt} />.
    </>
  );
}
