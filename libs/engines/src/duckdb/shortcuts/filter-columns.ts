import type { Plan, PlannedColumn } from '#model';
import type { Both } from '#query';
import type { Table } from '#sources';

/**
 * The columns that the two tables' filter reads, if any. Rows that are equal in these are both kept or both left out.
 * Undefined where it reads one that is not compared as it is stored, so that equal rows may lie on either side of it.
 */
export function filterColumns({ columns }: Plan, { left, right }: Both<Table>): PlannedColumn[] | undefined {
  const [lefts, rights] = [left.filter?.columns ?? [], right.filter?.columns ?? []];
  const found = lefts.flatMap(
    (index, at) =>
      columns.find((one) => one.left.index === index && one.right.index === rights[at] && !one.retyped) ?? [],
  );
  return found.length === lefts.length && found.length === rights.length ? found : undefined;
}
