import { grouped, median } from './statistics.js';

const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
const PERIODS_MS = [24, 12, 8, 6, 4, 3, 2, 1, 1 / 2, 1 / 3, 1 / 4].map((hours) => hours * HOUR_MS);
const MOST_STEPS = 2000;

/** The time in which one batch of rows arrives, or `share` of one. */
export interface Step {
  at: number;
  share: number;
}

/** When a pipeline runs. */
export interface Calendar {
  /** The usual time between two runs. */
  cadenceMs: number;
  /** How many parts a day has. */
  parts: number;
  /** The part of the week: `weekday * parts + part`. */
  slotOf(at: number): number;
  /** The steps after `from`, up to `to`. None for a rerun. */
  stepsBetween(from: number, to: number): Step[];
}

/** The schedule that the times, oldest first, keep to within their jitter; or plain hours and days if there is none. */
export function calendarOf(times: readonly number[]): Calendar {
  const cadenceMs = Math.max(median(times.slice(1).map((at, index) => at - times[index]!)), 60_000);
  for (const periodMs of PERIODS_MS) {
    const phase = periodMs < 2 * cadenceMs || periodMs === DAY_MS ? phaseOf(times.slice(-200), periodMs) : undefined;
    if (phase !== undefined) return scheduled(times, cadenceMs, periodMs, phase);
  }
  const parts = cadenceMs > 8 * HOUR_MS ? 1 : cadenceMs > 1.5 * HOUR_MS ? 6 : 24;
  return {
    cadenceMs,
    parts,
    slotOf: (at) => modulo(Math.floor((at / DAY_MS) * parts), 7 * parts),
    stepsBetween(from, to) {
      const count = Math.min(Math.round((to - from) / cadenceMs) || 1, MOST_STEPS);
      const length = (to - from) / count;
      if (length < cadenceMs / 10) return [];
      return Array.from({ length: count }, (_, index) => ({
        at: from + (index + 0.5) * length,
        share: length / cadenceMs,
      }));
    },
  };
}

/** Where in each period the runs start. Undefined unless they cluster there, and mostly one to a period. */
function phaseOf(times: readonly number[], periodMs: number): number | undefined {
  let [x, y] = [0, 0];
  for (const at of times) {
    const angle = (2 * Math.PI * (at % periodMs)) / periodMs;
    x += Math.cos(angle);
    y += Math.sin(angle);
  }
  if (Math.hypot(x, y) < 0.65 * times.length + 2) return undefined;
  const phase = modulo(Math.round((Math.atan2(y, x) / (2 * Math.PI)) * periodMs), periodMs);
  const ticks = new Set(times.map((at) => Math.round((at - phase) / periodMs)));
  return ticks.size > 0.7 * times.length ? phase : undefined;
}

function scheduled(times: readonly number[], cadenceMs: number, periodMs: number, phase: number): Calendar {
  const ticksADay = DAY_MS / periodMs;
  const parts = Math.min(ticksADay, 24);
  const tickOf = (at: number): number => Math.round((at - phase) / periodMs);
  const slotOf = (at: number): number => modulo(Math.floor((tickOf(at) * parts) / ticksADay), 7 * parts);
  const runs = grouped(times, slotOf).map(({ length }) => length);
  const most = Math.max(...Object.values(runs));
  return {
    cadenceMs,
    parts,
    slotOf,
    stepsBetween(from, to) {
      const steps: Step[] = [];
      for (let tick = tickOf(from) + 1; tick <= tickOf(to) && steps.length < MOST_STEPS; tick++) {
        const at = phase + tick * periodMs;
        // A pipeline that rests at night or at weekends has no batch due then.
        if ((runs[slotOf(at)] ?? 0) >= most / 4) steps.push({ at, share: 1 });
      }
      return steps;
    },
  };
}

const modulo = (number: number, by: number): number => ((number % by) + by) % by;
