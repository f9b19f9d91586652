import type { ColumnMap } from '#model';
import type { Table } from '#sources';

/** The left table with its columns under their right names. */
export function renamedTable(left: Table, map: ColumnMap): Table {
  const storage = left.storage?.map((entry) => ({ ...entry, path: entry.path.with(0, map.rightName(entry.path[0]!)) }));
  return { ...left, columns: map.renamed(left.columns), storage };
}
