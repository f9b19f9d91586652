import type { MetricPoint, Page } from '#model';
import { request } from '../server/api.js';

const FIRST_RUNS = 120;
const MONTH_MS = 31 * 86_400_000;
/** The longest page that the server gives. */
const MOST_RUNS = 1000;

/**
 * The latest `runs` points of a series, newest first. Unless told how many, it reads 120 runs or a month of them,
 * whichever is more, up to 1,000. `next` is set where there are earlier ones.
 */
export async function latestPoints(
  url: string,
  runs: number | undefined,
  signal: AbortSignal,
): Promise<Page<MetricPoint>> {
  const read = async (query: Record<string, string>): Promise<Page<MetricPoint>> =>
    (await request(`${url}&${new URLSearchParams(query).toString()}`, { signal })).json() as Promise<Page<MetricPoint>>;
  let { items, next } = await read({ limit: String(Math.min(runs ?? FIRST_RUNS, MOST_RUNS)) });
  const wanted = runs ?? Math.min(runsInMonth(items), MOST_RUNS);
  while (next !== null && items.length < wanted) {
    const page = await read({ limit: String(Math.min(wanted - items.length, MOST_RUNS)), cursor: next });
    [items, next] = [[...items, ...page.items], page.next];
  }
  return { items, next };
}

/** At the pace of `points`. */
function runsInMonth(points: MetricPoint[]): number {
  const span = Date.parse(points[0]?.startedAt ?? '') - Date.parse(points.at(-1)?.startedAt ?? '');
  return Math.ceil(((points.length - 1) * MONTH_MS) / span);
}
