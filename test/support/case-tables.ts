import { sql, type Engine } from '#engine';
import { readValues, LOCAL_DIALECT } from '#engines';
import { cellOf, formOf, type Cell, type Field } from '#model';
import { canonical } from '#query';
import { columnAt, openTable, pinTable, typeColumns } from '#sources';

export interface CaseTable {
  columns: Field[];
  /** Each value as a report shows it, uncut. */
  rows: Cell[][];
}

/** The two sides of a case of `../shared/cases`, typed from each other, for loading into a database. */
export async function caseTables(engine: Engine, references: [string, string]): Promise<CaseTable[]> {
  const sides = [];
  for (const reference of references) sides.push(await openTable(engine, await pinTable(engine, reference)));
  const tables = [];
  for (const [side, own] of sides.entries()) {
    const table = await typeColumns(engine, own, sides[1 - side]!.columns);
    const rows: Cell[][] = Array.from({ length: table.rows }, () => []);
    for (const [index, { type }] of table.columns.entries()) {
      const value = canonical(columnAt(index), type, formOf(type), LOCAL_DIALECT);
      const relation = table.relation({ position: true });
      const found = await readValues(engine, sql`select ${value} as value from ${relation} order by "position"`);
      for (const [at, row] of found.entries()) rows[at]!.push(cellOf(row['value'] ?? null, formOf(type), Infinity));
    }
    tables.push({ columns: table.columns, rows });
  }
  return tables;
}
