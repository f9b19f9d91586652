import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { Engine } from '#engine';
import { sourceOf } from '#sources';
import type { Context } from '../context.js';
import type { Waiting } from '../steps/node-work.js';

/** A small table's queries keep one core busy and need little memory. */
const SMALL_BYTES = 4_000_000;
const MOST_LANES = 4;
/** An engine takes as long to open as a small table to check, and keeps a little of every table that it has read. */
const TABLES_PER_ENGINE = { least: 10, most: 50 };

/**
 * Does `work`, which must not throw for a table's own fault, for each node. Where a run has many small tables they are
 * done side by side, on engines of their own; all others are done in turn on `engine`.
 */
export async function forEachNode<Work extends Waiting, Result>(
  engine: Engine,
  context: Context,
  records: readonly Work[],
  work: (engine: Engine, node: Work) => Promise<Result>,
): Promise<Map<Work, Result>> {
  const results = new Map<Work, Result>();
  let done = 0;
  const inTurn = async (own: Engine, some: readonly Work[]): Promise<Map<Work, Result>> => {
    for (const node of some) {
      context.onProgress?.({ step: node.stage, node: node.record.name, done: done++, total: records.length });
      results.set(node, await work(own, node));
    }
    return results;
  };
  const small = records.filter(isSmall);
  if (small.length <= 2 * TABLES_PER_ENGINE.least) return inTurn(engine, records);
  await inTurn(
    engine,
    records.filter((record) => !isSmall(record)),
  );
  // One more than the cores, since a lane also waits for the disk.
  const lanes = Math.min(availableParallelism() + 1, MOST_LANES, Math.floor(small.length / TABLES_PER_ENGINE.least));
  const size = Math.ceil(small.length / lanes / Math.ceil(small.length / lanes / TABLES_PER_ENGINE.most));
  const inLane = pLimit(lanes);
  const batches = Array.from({ length: Math.ceil(small.length / size) }, (_, index) =>
    inLane(() =>
      Engine.with({ ...context, threads: 1 }, (own) => inTurn(own, small.slice(index * size, (index + 1) * size))),
    ),
  );
  await Promise.allSettled(batches);
  await Promise.all(batches);
  return results;
}

/** A database's table stays with the engine that pinned it, which holds its password. A replay reads other tables too. */
function isSmall({ stage, record: { pin, snapshot } }: Waiting): boolean {
  if (stage === 'prove' || !pin || sourceOf(pin).rowsIn !== 'columnar') return false;
  return (pin.files?.reduce((sum, { bytes }) => sum + bytes, 0) ?? snapshot?.side.bytes ?? Infinity) <= SMALL_BYTES;
}
