import type { Engine } from '#engine';
import { columnMap, planDiff, withRightNames, type DiffOptions, type Plan, type Schema } from '#model';
import { typeColumns, type Table } from '#sources';
import { requireZoneFits } from './assumed-zone.js';
import { renamedTable } from './column-map.js';
import { withDeclaredRenames, withRenamedFields, type Rename } from './declared-renames.js';
import { filterTable } from '#engines';
import { requireComparable, requirePlannable } from './limits.js';
import type { Both } from '#query';

export interface ComparedTables {
  /** Typed from each other, under the right side's names, and filtered. */
  tables: Both<Table>;
  /** The left table under its own names, with all its rows. */
  wholeLeft: Table;
  plan: Plan;
  /** Those that the tables themselves declare. The options map them. */
  renames: Rename[];
  /** With each column under its right name. */
  options: DiffOptions;
}

/** Two tables as a diff sees them. Throws a `DriftlineError` for the first option that does not fit them. */
export async function comparedTables(
  engine: Engine,
  left: Table,
  right: Table,
  asked: DiffOptions,
  filter: typeof filterTable = filterTable,
): Promise<ComparedTables> {
  requireComparable(schemaOf(left));
  requireComparable(schemaOf(right));
  const { renames, map: names } = withDeclaredRenames(left.columns, right.columns, asked.map);
  const given = { ...asked, map: names };
  const map = columnMap(schemaOf(left), schemaOf(right), given.map);
  const wholeLeft = await typeColumns(engine, left, map.restored(right.columns));
  const wholeRight = await typeColumns(engine, right, map.renamed(left.columns));
  const fields = withRenamedFields(wholeLeft, right.columns);
  const plan = planDiff(schemaOf(fields.table), schemaOf(wholeRight), given);
  requirePlannable(plan);
  for (const { left: before, right: after } of plan.columns) {
    const sides = [
      { table: wholeLeft, index: before.index },
      { table: wholeRight, index: after.index },
    ] as const;
    await requireZoneFits(engine, sides[0], sides[1]);
    await requireZoneFits(engine, sides[1], sides[0]);
  }
  const options = withRightNames(given, map);
  const { where, mask } = options;
  const filtered = async (table: Table): Promise<Table> =>
    where === undefined ? table : filter(engine, table, where, { mask, resolve: (name) => map.resolve(name) });
  return {
    tables: { left: await filtered(renamedTable(fields.table, map)), right: await filtered(wholeRight) },
    wholeLeft,
    plan,
    renames: [...renames, ...fields.renames],
    options,
  };
}

function schemaOf({ pin, columns }: Table): Schema {
  return { uri: pin.uri, columns };
}
