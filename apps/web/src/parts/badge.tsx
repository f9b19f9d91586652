import {
  Archive,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  TriangleAlert,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { AttentionStatus, RunSummary } from '#model';

export const STATUSES: Record<AttentionStatus, { word: string; Icon: LucideIcon }> = {
  ok: { word: 'OK', Icon: CircleCheck },
  warn: { word: 'Warning', Icon: TriangleAlert },
  fail: { word: 'Failing', Icon: CircleX },
  error: { word: 'Not checked', Icon: CircleAlert },
  pending: { word: 'Checking', Icon: Clock },
  stopped: { word: 'Stopped', Icon: CirclePause },
  waiting: { word: 'Never ran', Icon: CircleDashed },
  retired: { word: 'Retired', Icon: Archive },
};

/** A status as a shape and a word, as well as a colour. `children` replace the word. */
export function Badge({ status, children }: { status: AttentionStatus; children?: ReactNode }): ReactNode {
  const { word, Icon } = STATUSES[status];
  return (
    <span className={`badge ${status}`}>
      <Icon />
      {children ?? word}
    </span>
  );
}

export function RunBadge({ status, accepted }: RunSummary): ReactNode {
  return accepted ? <Badge status="ok">Accepted</Badge> : <Badge status={status} />;
}
