import { createHash } from 'node:crypto';
import { version } from '@duckdb/node-api';
import type { Engine } from '#engine';
import type { ColumnTally, Profile, RowsProfile, Tally } from '#model';
import { readError, type DataFile, type Table } from '#sources';
import { areApart, mergeTallies, presentIn, profileOfTally } from './column-tally.js';
import { filesOf, wholeOf } from '../groups.js';
import { inBatches, profiledColumns, SMALL_TABLE_ROWS, type ProfiledColumn } from '../profile-columns.js';
import { profileGroups, type ProfileOptions } from '../profile-groups.js';
import { repeatedKeys, sharedKeys } from '../repeated-keys.js';
import { countValues, sketchColumns, tallyColumns, type Tallies } from './tally-columns.js';

/** Raise it when a profile of the same rows changes, so that no stored one is reused. */
const METHOD = 1;
/** A column whose tally is longer than this as JSON is read again instead. */
const MAX_TALLY_LENGTH = 32_000;
/** Each merge blurs the quantiles a little, so a table is read whole once it has grown by this factor. */
const MAX_GROWTH = 2;
const MIN_SAMPLE_ROWS = 10_000;

/** An earlier state of a table. */
export interface Previous {
  profile: Profile;
  tally: Tally;
  /** Its files, or undefined if they are no longer known. Called only where they could save work. */
  files(): Promise<DataFile[] | undefined>;
}

export interface Tallied {
  profile: RowsProfile;
  /** Absent where files cannot be told from others. */
  tally?: Tally;
}

/**
 * A table's statistics. Where it has exactly the files of `previous`, none is read, and where it has those and more,
 * only the new ones. Then the quantiles and the last digits of floats may differ from a fresh profile's, and nothing else.
 */
export async function tallyTable(
  engine: Engine,
  table: Table,
  options: ProfileOptions,
  previous?: Previous,
): Promise<Tallied> {
  const of = digestOf(table, table.files, options);
  if (previous && previous.tally.of === of) return unchanged(previous);
  const { rows } = table;
  if (rows <= SMALL_TABLE_ROWS) {
    const [profile] = await profileGroups(engine, table, wholeOf(table), options);
    return { profile: profile!, tally: of === undefined ? undefined : { of, rowsRead: rows } };
  }
  const columns = profiledColumns(table, options);
  const key = columns.filter(({ name }) => options.key?.includes(name));
  const old = previous && of !== undefined ? await filesKept(table, options, previous) : undefined;
  try {
    const merged = old && (await addFiles(engine, table, old, columns, key, previous!));
    const tallies: Tallies = merged?.tallies ?? new Map();
    for (const batch of inBatches(columns.filter((column) => !tallies.has(column))))
      for (const [column, tally] of await tallyColumns(engine, table, batch)) tallies.set(column, tally);
    const profile = {
      rows,
      repeatedKeys:
        key.length === 0 ? null : (merged?.repeats ?? (await repeatedKeys(engine, table, wholeOf(table), key))[0]!),
      columns: columns.map((column) => profileOfTally(column, tallies.get(column)!, rows)),
    };
    const rowsRead = merged ? previous!.tally.rowsRead : rows;
    const kept = columns.map((column) => worthKeeping(tallies.get(column)!));
    return { profile, tally: of === undefined ? undefined : { of, rowsRead, columns: kept } };
  } catch (error) {
    throw readError([table], error);
  }
}

export function unchanged({ profile: { rows, repeatedKeys, columns }, tally }: Previous): Tallied {
  return { profile: { rows, repeatedKeys, columns }, tally };
}

/** The table's files that `previous` was made from, if it still has them all and reads them alike. */
async function filesKept(table: Table, options: ProfileOptions, previous: Previous): Promise<DataFile[] | undefined> {
  const { tally, profile } = previous;
  if (!tally.columns || table.rows < profile.rows || table.rows > MAX_GROWTH * tally.rowsRead) return undefined;
  const identities = new Set((await previous.files())?.map(({ identity }) => identity));
  const kept = table.files.filter(({ identity }) => identities.has(identity));
  return digestOf(table, kept, options) === tally.of ? kept : undefined;
}

/** Reads the files that are not `old`. It leaves out the columns whose tallies cannot be added to. */
async function addFiles(
  engine: Engine,
  table: Table,
  old: DataFile[],
  columns: ProfiledColumn[],
  key: ProfiledColumn[],
  previous: Previous,
): Promise<{ tallies: Tallies; repeats?: number }> {
  const isOld = new Set(old);
  const added = filesOf(
    table,
    table.files.filter((file) => !isOld.has(file)),
  );
  const before: Tallies = new Map();
  for (const [index, tally] of previous.tally.columns!.entries()) if (tally) before.set(columns[index]!, tally);
  const hasCounts = (column: ProfiledColumn): boolean => 'counts' in before.get(column)!;

  // As dense a sample as a fresh profile takes.
  const sampleSize = Math.max(MIN_SAMPLE_ROWS, (SMALL_TABLE_ROWS * added.rows[0]!) / table.rows);
  const news: Tallies = new Map();
  for (const batch of inBatches([...before.keys()])) {
    const counted = await countValues(engine, added, batch.filter(hasCounts));
    const others = batch.filter((column) => !hasCounts(column));
    for (const [column, tally] of [...counted, ...(await sketchColumns(engine, added, others, sampleSize))])
      news.set(column, tally);
  }
  const tallies: Tallies = new Map();
  for (const [column, tally] of news) {
    const merged = mergeTallies(column.type, before.get(column)!, tally);
    if (merged) tallies.set(column, merged);
  }
  if (key.length === 0) return { tallies };

  const isApart = key.some((column) => {
    const [was, now] = [before.get(column), news.get(column)];
    return was && now && presentIn(now) === added.rows[0] && areApart(column.type, was, now);
  });
  const [within] = await repeatedKeys(engine, table, added, key);
  const across = isApart ? 0 : await sharedKeys(engine, filesOf(table, old), added, key);
  return { tallies, repeats: previous.profile.repeatedKeys! + within! + across };
}

function worthKeeping(tally: ColumnTally): ColumnTally | null {
  const isFinal = 'sketch' in tally && tally.distinct !== undefined;
  return isFinal || JSON.stringify(tally).length > MAX_TALLY_LENGTH ? null : tally;
}

export function digestOf({ columns }: Table, files: DataFile[], options: ProfileOptions): string | undefined {
  if (files.some(({ identity }) => identity === undefined)) return undefined;
  const { key = [], mask = [], counted = [] } = options;
  // A sketch rests on DuckDB's hash, which may change with its version.
  const hash = createHash('sha256').update(JSON.stringify([METHOD, version(), columns, key, mask, counted]));
  for (const { identity, bytes, rows } of files) hash.update(JSON.stringify([identity, bytes, rows]));
  return hash.digest('base64url');
}
