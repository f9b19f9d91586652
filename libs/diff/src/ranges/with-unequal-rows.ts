import { randomBytes } from 'node:crypto';
import { join, only, sql, type Engine, type Sql } from '#engine';
import type { DiffOptions, Plan, PlannedColumn, Side, TableDiff } from '#model';
import { both, indexesOf, type Both, type Handling } from '#query';
import { columnAt, sourceOf, type Checksum, type Hashing, type PlaceRange, type RangeReader } from '#sources';
import type { Table } from '#sources';
import { comparedTables, type ComparedTables } from '../compared-tables.js';
import { findRanges } from './find-ranges.js';

/** Fewer are copied in the time that the passes take. */
const FEW_ROWS = 20_000;
/** The rows of a key that repeats are fetched, equal or not. */
const MOST_REPEATS = { share: 0.03, keys: 1_000_000 };

/** To plan a diff of tables that are counted already, and have no filter. */
const UNREAD = { open: (table: Table) => table, filter: (table: Table) => Promise.resolve(table) };

type Compare = (tables: Both<Table>, handling: Handling) => Promise<TableDiff>;

/**
 * Has `compare` diff two servers' tables from the rows of only those keys that differ or repeat. The tables that it is
 * given count the other rows, and do not hold them. Undefined where the tables have to be copied.
 *
 * Each server hashes its rows under a new seed, and sends sums for ranges of its keys' hashes, so it needs no index. Where
 * one key of a range differs, the sums tell which. A range with several is cut finer in another scan. Keys that repeat are
 * sought next, and a last scan fetches the rows.
 */
export async function withUnequalRows(
  engine: Engine,
  { left, right }: Both<Table>,
  options: DiffOptions,
  handling: Handling,
  compare: Compare,
): Promise<TableDiff | undefined> {
  const { key = [], mode = 'keyed', where } = options;
  if (key.length === 0 || mode !== 'keyed' || where !== undefined || handling.shortcuts === 'none') return undefined;
  const [from, to] = [sourceOf(left.pin), sourceOf(right.pin)];
  if (!left.inPlace || !right.inPlace || !from.withRanges || !to.withRanges) return undefined;
  return from.withRanges(engine, left.pin, options, async (before) =>
    to.withRanges?.(engine, right.pin, options, (after) =>
      compareReaders(engine, { left: before, right: after }, options, handling, compare),
    ),
  );
}

async function compareReaders(
  engine: Engine,
  readers: Both<RangeReader>,
  options: DiffOptions,
  handling: Handling,
  compare: Compare,
): Promise<TableDiff | undefined> {
  const insist = handling.shortcuts === 'all';
  const rows = both((side) => readers[side].table.rows);
  const [least, most] = [Math.min(rows.left, rows.right), Math.max(rows.left, rows.right)];
  if (!insist && (most < FEW_ROWS || least < 0.9 * most)) return undefined;
  const compared = await comparedTables(engine, readers.left.table, readers.right.table, options, UNREAD);
  const { plan } = compared;
  if (!areHashedAlike(readers, plan) || mayHaveRenames(compared)) return undefined;

  const seed = randomBytes(8).readBigInt64BE();
  const hashing = both((side) => ({ key: indexesOf(plan.key, side), columns: indexesOf(plan.columns, side), seed }));
  const found = await findRanges(
    (bits, within) => onBoth((side) => readers[side].sums(hashing[side], bits, within)),
    most,
    insist,
  );
  const mostRepeats = Math.min(MOST_REPEATS.keys, insist ? Infinity : Math.ceil(most * MOST_REPEATS.share));
  const repeats = found && (await repeatsOnBoth(readers, hashing, mostRepeats));
  if (!found || !repeats) return undefined;
  const fetched = await onBoth((side) => readers[side].fetch(hashing[side], found.ranges.concat(repeats)));

  // The answer rests on this alone: the rows that stayed behind are as many on both sides, with the same 64-bit sum.
  const rest = await onBoth(async (side) => less(found.all[side], await checksumOf(engine, fetched[side])));
  if (rest.left.rows !== rest.right.rows || rest.left.sum !== rest.right.sum) return undefined;

  const diff = await compare(
    both((side) => asPartOf(fetched[side], found.all[side].rows)),
    { ...handling, allRows: (side, columns) => allRowsOf(readers[side], side, columns) },
  );
  return { ...diff, ...(diff.work && { work: { ...diff.work, shortcuts: ['hashes'] } }) };
}

/** Waits for both, so that no query outlives its session. */
async function onBoth<T>(work: (side: Side) => Promise<T>): Promise<Both<T>> {
  const { left, right } = both(work);
  await Promise.allSettled([left, right]);
  return { left: await left, right: await right };
}

function areHashedAlike(readers: Both<RangeReader>, { columns, key }: Plan): boolean {
  return columns.every((column) => {
    const role = key.includes(column) ? 'key' : 'value';
    const { left, right } = both((side) => readers[side].spelling(column[side].index, role));
    return left !== undefined && left === right;
  });
}

/** A column that each side has alone may be one column renamed, which only all their values can tell. */
function mayHaveRenames({ tables, plan, options: { exclude = [] } }: ComparedTables): boolean {
  return Object.values(tables).every(
    ({ columns }) => columns.filter(({ name }) => !exclude.includes(name)).length > plan.columns.length,
  );
}

/** A key that repeats on one side only differs, so one side tells of the others. Undefined for over `most`. */
async function repeatsOnBoth(
  readers: Both<RangeReader>,
  hashing: Both<Hashing>,
  most: number,
): Promise<PlaceRange[] | undefined> {
  const isUnique = await onBoth((side) => readers[side].isUnique(hashing[side].key));
  const places = isUnique.left || isUnique.right ? [] : await readers.right.repeats(hashing.right, most + 1);
  return places.length > most ? undefined : places.map((place) => [place, place + 1]);
}

const lastColumnOf = ({ columns }: Table): Sql => columnAt(columns.length - 1);

async function checksumOf(engine: Engine, fetched: Table): Promise<Checksum> {
  const { sum } = only(
    await engine.rows<{ sum: string }>(
      sql`select coalesce(sum(${lastColumnOf(fetched)}), 0)::varchar as sum from ${fetched.relation()}`,
    ),
  );
  return { rows: fetched.rows, sum: BigInt(sum) };
}

const less = (all: Checksum, part: Checksum): Checksum => ({ rows: all.rows - part.rows, sum: all.sum - part.sum });

/** The fetched rows, without their hashes, standing for a table of `rows`. */
function asPartOf(fetched: Table, rows: number): Table {
  return {
    ...fetched,
    columns: fetched.columns.slice(0, -1),
    rows,
    bytes: 0,
    typedAgainst: (others) => asPartOf(fetched.typedAgainst?.(others) ?? fetched, rows),
  };
}

async function allRowsOf(reader: RangeReader, side: Side, columns: PlannedColumn[]): Promise<Sql> {
  const own = columns.map((column) => column[side]);
  const tally = await reader.tally(own.map(({ index }) => index));
  const typed = tally.typedAgainst?.(own) ?? tally;
  const outputs = own.map(({ index }, at) => sql`tally.${columnAt(at)} as ${columnAt(index)}`);
  return sql`(select ${join(outputs)} from ${typed.relation()} tally, range(tally.${lastColumnOf(typed)}))`;
}
