import { useSyncExternalStore, type ReactNode } from 'react';

const FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

/** In the reader's own zone. */
export const timeText = (time: string | number): string => FORMAT.format(new Date(time));

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={at}>
      {timeText(at)}
    </time>
  );
}

const RELATIVE = new Intl.RelativeTimeFormat('en-GB');
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

/** Such as "3 hours ago". It keeps up with the clock. */
export function Ago({ at }: { at: string }): ReactNode {
  const text = useSyncExternalStore(eachMinute, () => {
    const ms = Date.parse(at) - Date.now();
    const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
    return unit ? RELATIVE.format(Math.trunc(ms / unit[1]), unit[0]) : 'just now';
  });
  return (
    <time dateTime={at} title={timeText(at)}>
      {text}
    </time>
  );
}

function eachMinute(listener: () => void): () => void {
  const timer = setInterval(listener, 60_000);
  return () => clearInterval(timer);
}
