import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Engine } from '#engine';
import { DriftlineError, type PinnedFile, type TablePin } from '#model';
import { statObject } from '#storage';
import type { PinOptions, Source } from '../source.js';
import { openExtract } from './extract-table.js';

/**
 * What databases have in common: a table is read from an extract, which `extract` writes and which lasts until the engine
 * closes. `unordered` completes "The table is …, so its rows have no order".
 */
export function databaseSource<Pin extends TablePin>(
  extract: (engine: Engine, pin: Pin, output: string) => Promise<void>,
  unordered: string,
): Omit<Source<Pin>, 'format'> {
  async function extracted(engine: Engine, pin: Pin): Promise<PinnedFile> {
    const location = join(engine.scratchFolder, `${randomUUID()}.parquet`);
    await extract(engine, pin, location);
    const { bytes, stamp } = (await statObject(location))!;
    return { path: 'rows.parquet', location, bytes, stamp };
  }
  return {
    noun: 'database',
    keeps: 'copy',
    types: 'declared',
    rowsIn: 'database',
    writesAtomically: false,
    open: async (engine, pin) => openExtract(engine, pin, pin.files?.[0] ?? (await extracted(engine, pin)), unordered),
    files: async (engine, pin) => [await extracted(engine, pin)],
  };
}

export function requireNoVersion({ version }: PinOptions): void {
  if (version === undefined) return;
  throw new DriftlineError('invalid_reference', 'A table in a database has no versions. Name it without one.');
}
