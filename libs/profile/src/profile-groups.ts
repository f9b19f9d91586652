import type { Engine } from '#engine';
import type { ColumnProfile, DiffOptions, RowsProfile } from '#model';
import { readError, type Table } from '#sources';
import type { Groups } from './groups.js';
import { inBatches, profileColumns, profiledColumns } from './profile-columns.js';
import { repeatedKeys } from './repeated-keys.js';

export interface ProfileOptions extends Pick<DiffOptions, 'key' | 'mask'> {
  /** The columns whose distinct values are counted exactly, however large the table. */
  counted?: string[];
}

/** Each group's statistics, from two scans and one more of the key. */
export async function profileGroups(
  engine: Engine,
  table: Table,
  groups: Groups,
  options: ProfileOptions,
): Promise<RowsProfile[]> {
  const columns = profiledColumns(table, options);
  try {
    const batches: ColumnProfile[][][] = [];
    for (const batch of inBatches(columns)) batches.push(await profileColumns(engine, table, groups, batch));
    const key = columns.filter(({ name }) => options.key?.includes(name));
    const profiles = groups.rows.map((rows, group) => ({ rows, columns: batches.flatMap((batch) => batch[group]!) }));
    const known = key.length === 1 ? profiles.map((profile) => repeatsOf(profile, key[0]!.name)) : [undefined];
    const repeats =
      key.length > 0 && known.includes(undefined) ? await repeatedKeys(engine, table, groups, key) : known;
    return profiles.map((profile, group) => ({
      rows: profile.rows,
      repeatedKeys: repeats[group] ?? null,
      columns: profile.columns,
    }));
  } catch (error) {
    throw readError([table], error);
  }
}

/** Where a key's one column was counted exactly. NULL is a key too. */
function repeatsOf({ rows, columns }: Omit<RowsProfile, 'repeatedKeys'>, key: string): number | undefined {
  const { distinct, distinctIsExact, nulls } = columns.find(({ name }) => name === key)!;
  return distinctIsExact ? rows - distinct - Math.sign(nulls) : undefined;
}
