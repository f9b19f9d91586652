import type { ReactNode } from 'react';
import type { Incident } from '#model';
import { Badge } from '../parts/badge.js';
import { Time } from '../parts/time.js';
import { partsOf } from '../run/summary.js';
import { runHref } from './links.js';

const ENDINGS = {
  mended: 'was mended',
  accepted: 'was accepted',
  removed: 'left with its node',
  adopted: 'became the baseline',
  moved: 'was traced to another incident',
};

/** Each links to the last run that raised it. */
export function Incidents({ incidents }: { incidents: Incident[] }): ReactNode {
  return (
    <ul className="incidents">
      {incidents.map((incident) => (
        <li key={incident.id}>
          {incident.status === 'open' ? <Badge status={incident.severity} /> : <Badge status="ok">Resolved</Badge>}
          <div>
            <a href={runHref(incident, incident.lastRun, incident.source)}>{partsOf(incident.summary)[0]}</a>{' '}
            {partsOf(incident.summary)[1]}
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
