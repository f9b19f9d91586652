import { createHash } from 'node:crypto';
import { engineVersion, only, zip } from '#engine';
import type { ColumnTally, Profile, RowsProfile, Tally } from '#model';
import type { Connection, OpenTable } from '#query';
import { readError, type DataFile, type Table } from '#sources';
import { inBatches, profiledColumns, SMALL_TABLE_ROWS, type ProfiledColumn, type ProfileOptions } from '../columns.js';
import { filesOf, wholeOf } from '../groups.js';
import { profileGroups } from '../profile-groups.js';
import { repeatedKeys, sharedKeys } from '../repeated-keys.js';
import { areApart, mergeTallies, presentIn, profileOfTally } from './column-tally.js';
import { countColumns, sketchColumns, tallyColumns, type Tallies } from './tally-columns.js';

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
 * A table's statistics. Where it has the files of `previous` and more, only the new ones are read. `of` is its digest.
 * Then the quantiles and the last digits of floats may differ from a fresh profile's, and nothing else.
 */
export async function tallyTable(
  connection: Connection,
  table: OpenTable,
  options: ProfileOptions,
  of?: string,
  previous?: Previous,
): Promise<Tallied> {
  const { rows } = table;
  if (rows <= SMALL_TABLE_ROWS) {
    const profile = only(await profileGroups(connection, table, wholeOf(table), options));
    return { profile, tally: of === undefined ? undefined : { of, rowsRead: rows } };
  }
  const columns = profiledColumns(connection.dialect, table, options);
  const key = columns.filter(({ name }) => options.key?.includes(name));
  const old = previous && of !== undefined ? await filesKept(table, options, previous) : undefined;
  try {
    const merged = previous && old && (await addFiles(connection, table, old, columns, key, previous));
    const tallies: Tallies = merged?.tallies ?? new Map();
    for (const batch of inBatches(
      columns.filter((column) => !tallies.has(column)),
      table,
    ))
      for (const [column, tally] of await tallyColumns(connection, table, batch)) tallies.set(column, tally);
    const inOrder = columns.flatMap((column) => tallies.get(column) ?? []);
    const tallied = zip(columns, inOrder);
    const profile = {
      rows,
      repeatedKeys:
        key.length === 0 ? null : (merged?.repeats ?? only(await repeatedKeys(connection, table, wholeOf(table), key))),
      columns: tallied.map(([column, tally]) => profileOfTally(column, tally, rows)),
    };
    const rowsRead = merged?.rowsRead ?? rows;
    const kept = connection.dialect.aggregates.sketch && { columns: tallied.map(([, tally]) => worthKeeping(tally)) };
    return { profile, tally: of === undefined ? undefined : { of, rowsRead, ...kept } };
  } catch (error) {
    throw readError([table], error);
  }
}

/** The table's files that `previous` was made from, if it still has them all and reads them alike. */
async function filesKept(
  table: OpenTable,
  options: ProfileOptions,
  previous: Previous,
): Promise<DataFile[] | undefined> {
  const { tally, profile } = previous;
  if (!tally.columns || table.rows < profile.rows || table.rows > MAX_GROWTH * tally.rowsRead) return undefined;
  const identities = new Set((await previous.files())?.map(({ identity }) => identity));
  const kept = table.files.filter(({ identity }) => identities.has(identity));
  return digestOf(table, kept, options) === tally.of ? kept : undefined;
}

/** Reads the files that are not `old`. It leaves out the columns whose tallies cannot be added to. */
async function addFiles(
  connection: Connection,
  table: OpenTable,
  old: DataFile[],
  columns: ProfiledColumn[],
  key: ProfiledColumn[],
  previous: Previous,
): Promise<{ tallies: Tallies; rowsRead: number; repeats?: number }> {
  const isOld = new Set(old);
  const fresh = table.files.filter((file) => !isOld.has(file));
  const added = filesOf(table, fresh);
  const before: Tallies = new Map();
  const { columns: stored = [], rowsRead } = previous.tally;
  for (const [column, tally] of zip(columns, stored)) if (tally) before.set(column, tally);
  const counted = new Set([...before].flatMap(([column, tally]) => ('counts' in tally ? [column] : [])));

  // As dense a sample as a fresh profile takes.
  const sampleSize = Math.max(MIN_SAMPLE_ROWS, (SMALL_TABLE_ROWS * only(added.rows)) / table.rows);
  const news: Tallies = new Map();
  for (const batch of inBatches([...before.keys()], table)) {
    const few = batch.filter((column) => counted.has(column));
    const recounted = await countColumns(connection, added, few);
    const others = batch.filter((column) => !counted.has(column));
    for (const [column, tally] of [...recounted, ...(await sketchColumns(connection, added, others, sampleSize))])
      news.set(column, tally);
  }
  const tallies: Tallies = new Map();
  for (const [column, tally] of news) {
    const was = before.get(column);
    const merged = was && mergeTallies(column.type, was, tally);
    if (merged) tallies.set(column, merged);
  }
  const { repeatedKeys: earlier } = previous.profile;
  if (key.length === 0 || earlier === null) return { tallies, rowsRead };

  const isApart = key.some((column) => {
    const [was, now] = [before.get(column), news.get(column)];
    return was && now && presentIn(now) === added.rows[0] && areApart(column.type, was, now);
  });
  const within = only(await repeatedKeys(connection, table, added, key));
  const across = isApart ? 0 : await sharedKeys(connection, filesOf(table, old), added, key);
  return { tallies, rowsRead, repeats: earlier + within + across };
}

function worthKeeping(tally: ColumnTally): ColumnTally | null {
  const isFinal = 'sketch' in tally && tally.distinct !== undefined;
  return isFinal || JSON.stringify(tally).length > MAX_TALLY_LENGTH ? null : tally;
}

export function digestOf({ columns }: Table, files: DataFile[], options: ProfileOptions): string | undefined {
  if (files.some(({ identity }) => identity === undefined)) return undefined;
  const { key = [], mask = [], counted = [] } = options;
  // What a writer may have guessed changes no value that is read.
  const read = columns.map((column) => ({ ...column, blank: undefined, alternative: undefined }));
  // A sketch rests on DuckDB's hash, which may change with its version.
  const hash = createHash('sha256').update(JSON.stringify([METHOD, engineVersion(), read, key, mask, counted]));
  for (const { identity, bytes, rows } of files) hash.update(JSON.stringify([identity, bytes, rows]));
  return hash.digest('base64url');
}
