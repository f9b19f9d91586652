// How far this process has got with its transfers and queries. The work only counts, and whoever shows it asks.

export type Transfer = 'downloading' | 'reading' | 'copying';

export type Count = (bytes: number) => void;

export interface Readings {
  /** In bytes. Transfers of one kind that overlap in time count as one. */
  transfers: { kind: Transfer; done: number; total: number }[];
  /** From 0 to 1, for the query that has run longest. Undefined where it is not known. */
  query: number | undefined;
}

const transfers = new Map<Transfer, { done: number; total: number; running: number }>();
const queries = new Set<() => number | undefined>();
let isWatched = false;

/** Gives the function that reads the meters. Queries are measured only on connections that are opened after this. */
export function watchMeters(): () => Readings {
  isWatched = true;
  return () => ({
    transfers: [...transfers].map(([kind, { done, total }]) => ({ kind, done, total })),
    query: [...queries][0]?.(),
  });
}

export const areMetersWatched = (): boolean => isWatched;

/** Runs a transfer of `bytes`, which tells `count` of each part that it has moved. */
export async function metered<T>(kind: Transfer, bytes: number, work: (count: Count) => Promise<T>): Promise<T> {
  const meter = transfers.get(kind) ?? { done: 0, total: 0, running: 0 };
  transfers.set(kind, meter);
  meter.total += bytes;
  meter.running += 1;
  let left = bytes;
  const count = (moved: number): void => {
    meter.done += Math.min(moved, left);
    left = Math.max(0, left - moved);
  };
  try {
    return await work(count);
  } finally {
    // What a cache held, or a failure cut short, is no longer waited for.
    count(left);
    if (--meter.running === 0) transfers.delete(kind);
  }
}

/** Lists a running query until the function that this gives is called. */
export function meterQuery(share: () => number | undefined): () => void {
  queries.add(share);
  return () => void queries.delete(share);
}
