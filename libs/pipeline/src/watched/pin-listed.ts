import pLimit from 'p-limit';
import type { Engine } from '#engine';
import type { UnsavedNode } from '#history';
import { codeOf } from '#model';
import { sourceOf } from '#sources';
import { statObject } from '#storage';
import type { PlannedNode } from '../intake/plan-run.js';
import { openPinned } from '../steps/kept-rows.js';
import { pinNode } from '../steps/snapshot-node.js';
import { resting } from './resting.js';

const OPEN_TABLES = 8;
/** A new file that cannot be read is taken for unfinished until nobody has written to it for this long. */
const WRITE_PAUSE_MS = 10 * 60_000;

/**
 * Fixes which state of each table belongs to the run. All are pinned before any is read: the next run may be near. One
 * that a pattern has just found, and that is still being created, is skipped.
 */
export async function pinListed(
  engine: Engine,
  planned: readonly PlannedNode[],
  seen: ReadonlyMap<string, unknown>,
  pin = pinNode,
): Promise<UnsavedNode[]> {
  // Each table of a database server would take a connection of its own.
  const [sideBySide, inTurn] = [pLimit(OPEN_TABLES), pLimit(1)];
  const pins = planned.map((node) => {
    if (node.node.watch?.pattern === undefined) return inTurn(() => pin(engine, node));
    return sideBySide(async () => {
      engine.signal?.throwIfAborted();
      const record = await pin(engine, node);
      return !seen.has(node.name) && (await isBeingCreated(engine, record)) ? resting(record, undefined) : record;
    });
  });
  await Promise.allSettled(pins);
  return Promise.all(pins);
}

async function isBeingCreated(engine: Engine, record: UnsavedNode): Promise<boolean> {
  const { pin, error } = record;
  if (!pin?.files) return ['table_being_written', 'table_not_found', 'data_file_missing'].includes(error?.code ?? '');
  const isCut =
    sourceOf(pin).rowsIn === 'columnar'
      ? await openPinned(engine, record, pin, { kept: 'none' }).then(
          () => false,
          (failure: unknown) => codeOf(failure) === 'corrupt_file',
        )
      : pin.files.every(({ bytes }) => bytes === 0);
  if (!isCut) return false;
  for (const { location } of pin.files) {
    const info = await statObject(location);
    if (!info || Date.now() - info.modifiedMs < WRITE_PAUSE_MS) return true;
  }
  return false;
}
