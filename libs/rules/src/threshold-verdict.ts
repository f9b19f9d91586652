import { rankOf } from '#model';
import type { OpenFinding } from './past.js';
import type { Reading } from './reading.js';
import { isWatched, limitCrossed, type Limit, type Limits } from './settings.js';

interface Case {
  /** Against the baseline. */
  reading: Reading;
  /** Against the preceding run. */
  step: Reading;
  limits: Limits;
  open: OpenFinding | undefined;
  grows: boolean;
}

/**
 * The limit that a measure is past, if any. A fault holds the baseline still while the data goes on growing, so the
 * distance from the baseline alone would in time open findings on healthy tables and close them on broken ones.
 */
export function thresholdVerdict({ reading, step, limits, open, grows }: Case): Limit | undefined {
  const crossed = ({ before, after, observed, slight }: Reading): Limit | undefined => {
    const counts = limits.minChange === undefined ? !slight : Math.abs(after - before) >= limits.minChange;
    return counts ? limitCrossed(limits, observed) : undefined;
  };
  const fromBaseline = isWatched(limits, reading.observed) ? crossed(reading) : undefined;
  const fromPreceding = crossed(step);
  if (fromBaseline === undefined) return undefined;
  const stepped = isWatched(limits, step.observed) ? fromPreceding : undefined;
  const fresh = rankOf(stepped?.severity) < rankOf(fromBaseline.severity) ? stepped : fromBaseline;
  if (open === undefined) return fresh;

  const direction = Math.sign(Number(open.after) - Number(open.before));
  const growthPerRun = grows ? (limits.warn ?? fromBaseline).threshold : 0;
  const isGrowth = (observed: number): boolean => observed > 0 && observed < (1 + growthPerRun) ** (open.runs + 1) - 1;

  const movedBack = fromPreceding !== undefined && Math.sign(step.observed) === -direction;
  if (movedBack) {
    const fromNormal = reading.observedFrom(Number(open.before));
    return isGrowth(fromNormal) || limitCrossed(limits, fromNormal) === undefined ? undefined : fromBaseline;
  }
  if (Math.sign(reading.observed) !== direction) return fresh;
  const baselineMoved = reading.before !== open.before;
  if (baselineMoved) return isGrowth(reading.observed) ? fresh : fromBaseline;
  return rankOf(fresh?.severity) > rankOf(open.severity) ? fresh : (limits[open.severity] ?? fromBaseline);
}
