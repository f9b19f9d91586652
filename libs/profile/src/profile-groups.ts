import { only } from '#engine';
import type { ColumnProfile, RowsProfile } from '#model';
import type { Connection, OpenTable } from '#query';
import { readError } from '#sources';
import { inBatches, profiledColumns, type ProfileOptions } from './columns.js';
import type { Groups } from './groups.js';
import { profileColumns } from './profile-columns.js';
import { repeatedKeys } from './repeated-keys.js';

/** Each group's statistics, from two scans and one more of the key. */
export async function profileGroups(
  connection: Connection,
  table: OpenTable,
  groups: Groups,
  options: ProfileOptions,
): Promise<RowsProfile[]> {
  const columns = profiledColumns(connection.dialect, table, options);
  try {
    const byColumn: ColumnProfile[][] = [];
    for (const batch of inBatches(columns)) byColumn.push(...(await profileColumns(connection, table, groups, batch)));
    const key = columns.filter(({ name }) => options.key?.includes(name));
    const profiles = groups.rows.map((rows, group) => ({ rows, columns: byColumn.flatMap((all) => all[group] ?? []) }));
    const known = key.length === 1 ? profiles.map((profile) => repeatsOf(profile, only(key).name)) : [undefined];
    const repeats =
      key.length > 0 && known.includes(undefined) ? await repeatedKeys(connection, table, groups, key) : known;
    return profiles.map(({ rows, columns }, group) => ({ rows, repeatedKeys: repeats[group] ?? null, columns }));
  } catch (error) {
    throw readError([table], error);
  }
}

/** Where a key's one column was counted exactly. NULL is a key too. */
function repeatsOf({ rows, columns }: Omit<RowsProfile, 'repeatedKeys'>, key: string): number | undefined {
  const column = columns.find(({ name }) => name === key);
  return column?.distinctIsExact ? rows - column.distinct - Math.sign(column.nulls) : undefined;
}
