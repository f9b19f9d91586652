import { join, sql, type Sql } from '#engine';
import { codeOf, DriftlineError, formatNumber, type ColumnProfile } from '#model';
import { SparkSession } from '#spark';
import { columnAt, type Table } from '#sources';
import { requireSparkFormat, sparkRelation } from '#engines';
import { SPARK } from '#engines';
import { SparkWorkspace } from '#engines';
import { canonical } from '#query';
import { inBatches, profiledColumns, type ProfiledColumn } from './profile-columns.js';
import type { ProfileOptions } from './profile-groups.js';
import { profileSparkColumns } from './spark-columns.js';
import { digestOf, unchanged, type Previous, type Tallied } from './tally/tally-table.js';

export interface SparkProfileOptions extends ProfileOptions {
  /** Of these, a column that Spark cannot read is left out of the profile. Any other is refused. */
  exclude?: string[];
  signal?: AbortSignal;
}

/** `tallyTable`, with the rows read by Spark. Unless the table has exactly the files of `previous`, all are read. */
export async function tallyOnSpark(table: Table, options: SparkProfileOptions, previous?: Previous): Promise<Tallied> {
  requireSparkFormat(table);
  const { key = [], exclude = [], signal } = options;
  const digest = digestOf(table, table.files, options);
  const of = digest && JSON.stringify(['spark', digest, exclude]);
  if (previous && previous.tally.of === of) return unchanged(previous);
  const { rows } = table;
  const profile = await SparkSession.with({ signal }, async (session) => {
    const readable = await readableColumns(session, table, exclude);
    const relation = await sparkRelation(session, table, { columns: readable });
    const columns = profiledColumns(table, options).flatMap((column, at) =>
      readable.includes(at) ? [{ ...column, value: canonical(columnAt(at), column.type, column.form, SPARK) }] : [],
    );
    return SparkWorkspace.with(session, async (workspace) => {
      const keys = await countKeys(
        workspace,
        table,
        relation,
        columns.filter(({ name }) => key.includes(name)),
      );
      const profiles: ColumnProfile[] = [];
      for (const batch of inBatches(columns))
        profiles.push(...(await profileSparkColumns(workspace, relation, rows, batch)));
      return { rows, repeatedKeys: keys === null ? null : rows - keys, columns: profiles };
    });
  });
  return { profile, tally: of === undefined ? undefined : { of, rowsRead: rows } };
}

async function readableColumns(session: SparkSession, table: Table, exclude: string[]): Promise<number[]> {
  const readable = [];
  for (const [index, { name }] of table.columns.entries()) {
    try {
      if (exclude.includes(name)) await sparkRelation(session, table, { columns: [index] });
      readable.push(index);
    } catch (error) {
      if (codeOf(error) !== 'unsupported_on_spark') throw error;
    }
  }
  return readable;
}

/** Null without a key. It also checks that Spark sees as many rows as the footers hold. */
async function countKeys(
  workspace: SparkWorkspace,
  { pin, rows }: Table,
  relation: Sql,
  key: ProfiledColumn[],
): Promise<number | null> {
  const byKey = key.length > 0 ? sql`group by ${join(key.map(({ value }) => value))}` : sql``;
  const [found] = await workspace.values(
    sql`select count(*) as keys, sum(size) as seen from (select count(*) as size from ${relation} ${byKey})`,
  );
  const seen = Number(found!['seen']);
  if (seen === rows) return key.length > 0 ? Number(found!['keys']) : null;
  throw new DriftlineError(
    'spark_cannot_read',
    `Spark finds ${formatNumber(seen)} rows in ${pin.uri}, which has ${formatNumber(rows)}. Check that Spark reads the same files at that address.`,
  );
}
