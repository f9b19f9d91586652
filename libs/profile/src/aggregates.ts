import { join, name, sql, type Sql } from '#engine';
import type { Row } from '#model';

/** One column's aggregates, by label. */
export type Aggregates = Record<string, Sql>;

/** Has `read` select all columns' aggregates in one query, and gives each column its own part of each row. */
export async function aggregateTogether(
  aggregates: Aggregates[],
  read: (selectList: Sql) => Promise<Row[]>,
): Promise<Row[][]> {
  const wanted = aggregates.map((ofColumn) => Object.entries(ofColumn));
  const selected = wanted.flatMap((entries, index) =>
    entries.map(([label, query]) => sql`${query} as ${name(`${label}${index}`)}`),
  );
  const rows = selected.length > 0 ? await read(join(selected)) : [];
  return wanted.map((entries, index) =>
    rows.map((row) => Object.fromEntries(entries.map(([label]) => [label, row[`${label}${index}`] ?? null]))),
  );
}
