import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { compareTables, differingRows, type Differences } from '#diff';
import type { Engine } from '#engine';
import { engineFor } from '#engines';
import { pageOf, readCursor, type History, type PageRequest, type SnapshottedNode } from '#history';
import { DriftlineError, type DifferingRow, type DifferingRows, type Page } from '#model';
import { layoutOf } from '#report';
import { statObject, streamObject } from '#storage';
import { diffPaired } from '../names/pair-rows.js';
import { openRows } from '../steps/compare-snapshots.js';

const MAX_DIFFERING_ROWS = 1_000_000;

/** Writes the rows in which two snapshots differ to the snapshot store, leased to `holder`. */
export async function storeDifferingRows(
  engine: Engine,
  history: History,
  holder: string,
  before: SnapshottedNode,
  after: SnapshottedNode,
): Promise<DifferingRows> {
  const chosen = engineFor(after.settings);
  if (!chosen.can.exportRows) {
    throw new DriftlineError(
      `unsupported_on_${chosen.name}`,
      `${after.name} is compared on ${chosen.title}, which gives only counts and samples. Its report has them.`,
    );
  }
  const left = await openRows(engine, history, before, after.pin);
  const right = await openRows(engine, history, after, before.pin);
  if ('code' in left || 'code' in right) {
    throw new DriftlineError(
      'rows_unavailable',
      `The rows of ${after.name} are no longer there for one of the two runs. Compare later runs.`,
    );
  }
  const location = join(engine.scratchFolder, 'rows.jsonl');
  let [columns, total]: [string[], number] = [[], 0];
  await writeFile(location, '');
  const diff = await diffPaired(engine, history, [before, after], [left, right], (options) =>
    compareTables(engine, after.name, left, right, options, {
      inspect: async (differences) => {
        const { added, removed, changed } = differences.counts;
        [columns, total] = [differences.plan.columns.map(({ name }) => name), added + removed + changed];
        await writeFile(location, linesOf(differences));
      },
    }),
  );
  const [stored] = await history.snapshots.add(
    holder,
    [{ path: 'rows.jsonl', location, ...(await statObject(location))! }],
    [],
    engine.signal,
  );
  return {
    hash: stored!.hash,
    bytes: stored!.bytes,
    columns,
    layout: layoutOf(diff),
    rows: Math.min(total, MAX_DIFFERING_ROWS),
    total,
  };
}

async function* linesOf(differences: Differences): AsyncGenerator<string> {
  for await (const batch of differingRows(differences, MAX_DIFFERING_ROWS)) {
    // JSON leaves Unicode's line separators as they are, and readline splits at them.
    const lines = batch.map((row) => `${JSON.stringify(row)}\n`).join('');
    yield lines.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
  }
}

/** Each kept row from the byte `start` on, with the byte at which the next one starts. */
export async function* readDifferingRows(
  history: History,
  { hash }: DifferingRows,
  start = 0,
): AsyncGenerator<{ row: DifferingRow; end: number }> {
  const input = Readable.from(streamObject(history.snapshots.locationOf(hash), start));
  let end = start;
  try {
    for await (const line of createInterface(input))
      yield { row: JSON.parse(line) as DifferingRow, end: (end += Buffer.byteLength(line) + 1) };
  } finally {
    input.destroy();
  }
}

export async function pageOfDifferingRows(
  history: History,
  rows: DifferingRows,
  { limit, cursor }: PageRequest,
): Promise<Page<DifferingRow>> {
  const start =
    cursor === undefined ? 0 : readCursor(cursor, z.tuple([z.literal(rows.hash), z.int().nonnegative()]))[1];
  const read = [];
  try {
    for await (const next of readDifferingRows(history, rows, start)) if (read.push(next) > limit) break;
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    throw new DriftlineError('invalid_cursor', 'The cursor points into the middle of a row. Pass "next" unchanged.', {
      cause,
    });
  }
  const { items, next } = pageOf(read, limit, ({ end }) => [rows.hash, end]);
  return { items: items.map(({ row }) => row), next };
}
