import { Bell, BellOff, BellRing, Check, CircleCheck, Flag, Play, TrendingUp, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { counted, type IncidentStory, type TimelineEntry } from '#model';
import { runHref } from '../pages/links.js';
import { Remarks } from '../parts/remarks.js';
import { Card } from '../parts/section.js';
import { Time } from '../parts/time.js';
import { folded } from './folded.js';

const LATEST = 12;

const ICONS: Record<TimelineEntry['kind'], LucideIcon> = {
  run: Play,
  opened: Flag,
  worse: TrendingUp,
  resolved: CircleCheck,
  alert: BellRing,
  silenced: BellOff,
  unsilenced: Bell,
  accepted: Check,
};

const toneOf = ({ kind, severity, status }: TimelineEntry): string =>
  kind === 'resolved' || kind === 'accepted' ? 'ok' : (status ?? severity ?? 'pending');

/** Newest first. */
export function Timeline({ timeline: all, environment }: IncidentStory): ReactNode {
  const timeline = folded(all);
  const [isWhole, setWhole] = useState(false);
  const entries = timeline.toReversed().slice(0, isWhole ? undefined : LATEST);
  return (
    <Card title="What has happened">
      <ol className="timeline" aria-label="Timeline">
        {entries.map((entry, index) => {
          const { at, kind, text, pipeline, runId, comment, parts } = entry;
          const Icon = ICONS[kind];
          return (
            <li key={timeline.length - index} className={toneOf(entry)}>
              <Icon />
              <div>
                {kind === 'run' && pipeline !== null && runId !== undefined ? (
                  <a href={runHref({ pipeline, environment }, runId)}>{text}</a>
                ) : parts.length > 0 ? (
                  <details>
                    <summary>{text}</summary>
                    <Remarks lines={parts} />
                  </details>
                ) : (
                  text
                )}
                {comment && <blockquote>{comment}</blockquote>}
              </div>
              <Time at={at} />
            </li>
          );
        })}
      </ol>
      {entries.length < timeline.length && (
        <div className="row">
          <button onClick={() => setWhole(true)}>
            Show {counted(timeline.length - entries.length, 'earlier event')}
          </button>
        </div>
      )}
    </Card>
  );
}
