import type { Engine } from '#engine';
import { filterTable } from '#engines';
import { columnMap, isExact, partsOf, planDiff, requireWithinLimit, withRightNames } from '#model';
import type { ColumnMap, DataType, DiffOptions, Plan, Schema } from '#model';
import type { Both, Connection, OpenTable } from '#query';
import { describeTable, typeColumns, withRows, type Table } from '#sources';
import { requireZoneFits } from './assumed-zone.js';
import { withDeclaredRenames, withRenamedFields, type Rename } from './declared-renames.js';

export interface ComparedTables {
  /** Typed from each other, under the right side's names, and filtered. */
  tables: Both<OpenTable>;
  /** The left table under its own names, with all its rows. */
  wholeLeft: Table;
  plan: Plan;
  /** Those that the tables themselves declare. The options map them. */
  renames: Rename[];
  /** With each column under its right name. */
  options: DiffOptions;
}

/**
 * Two tables as a diff sees them. Throws a `DriftlineError` for the first option that does not fit them. With no `reader`,
 * a table that is `inPlace` stays so, unless it must be filtered or renamed.
 */
export async function comparedTables(
  engine: Engine,
  before: Table,
  after: Table,
  asked: DiffOptions,
  reader: Pick<Connection, 'describe' | 'open' | 'filter'> = {
    describe: (table) =>
      table.inPlace && isAsStored(asked) ? describeTable(engine, table.pin) : withRows(engine, table),
    open: (table) => table,
    filter: (...given) => filterTable(engine, ...given),
  },
): Promise<ComparedTables> {
  const left = (await reader.describe?.(before)) ?? before;
  const right = (await reader.describe?.(after)) ?? after;
  requireComparable(schemaOf(left));
  requireComparable(schemaOf(right));
  const { renames, map: names } = withDeclaredRenames(left.columns, right.columns, asked.map);
  const given = { ...asked, map: names };
  const map = columnMap(schemaOf(left), schemaOf(right), given.map);
  const wholeLeft = await typeColumns(engine, left, map.restored(right.columns));
  const wholeRight = await typeColumns(engine, right, map.renamed(left.columns));
  const fields = withRenamedFields(reader.open(wholeLeft), right.columns);
  const openRight = reader.open(wholeRight);
  const plan = planDiff(schemaOf(fields.table), schemaOf(wholeRight), given);
  requirePlannable(plan);
  for (const column of plan.columns) {
    const sides = [
      { table: wholeLeft, index: column.left.index },
      { table: wholeRight, index: column.right.index },
    ] as const;
    await requireZoneFits(engine, sides[0], sides[1]);
    await requireZoneFits(engine, sides[1], sides[0]);
  }
  const options = withRightNames(given, map);
  const { where, mask } = options;
  const filtered = async (table: Table): Promise<Table> =>
    where === undefined ? table : reader.filter(table, where, { mask, resolve: (name) => map.resolve(name) });
  return {
    tables: { left: await filtered(renamedTable(fields.table, map)), right: await filtered(openRight) },
    wholeLeft,
    plan,
    renames: [...renames, ...fields.renames],
    options,
  };
}

function isAsStored({ where, map = {} }: DiffOptions): boolean {
  return where === undefined && Object.keys(map).length === 0;
}

function schemaOf({ pin, columns }: Table): Schema {
  return { uri: pin.uri, columns };
}

function renamedTable(left: Table, map: ColumnMap): Table {
  return { ...left, columns: map.renamed(left.columns), storage: renamedStorage(left.storage, map) };
}

/** How the left table stores its columns, under their right names. */
export function renamedStorage(storage: Table['storage'], map: ColumnMap): Table['storage'] {
  return storage?.map((entry) => ({ ...entry, path: entry.path.map((part, at) => (at ? part : map.rightName(part))) }));
}

/** Refuses a table that is too wide or too deep for the engine to plan its diff. */
function requireComparable({ uri, columns }: Schema): void {
  requireWithinLimit(uri, 'columns', columns.length);
  for (const { name, type } of columns) {
    requireWithinLimit(`The column "${name}" of ${uri}`, 'levels of nesting', depthOf(type));
  }
}

/** DuckDB's planning time and memory double with each list or map whose items have to be converted or measured. */
function requirePlannable({ columns }: Plan): void {
  for (const { name, right } of columns.filter(({ retyped, tolerance }) => retyped || !isExact(tolerance))) {
    const label = `The column "${name}", which is retyped or has a tolerance,`;
    requireWithinLimit(label, 'levels of lists and maps', collectionDepth(right.type));
  }
}

function collectionDepth(type: DataType): number {
  const own = type.kind === 'struct' ? 0 : 1;
  return partsOf(type).reduce((deepest, part) => Math.max(deepest, own + collectionDepth(part.type)), 0);
}

function depthOf(type: DataType): number {
  return partsOf(type).reduce((deepest, part) => Math.max(deepest, 1 + depthOf(part.type)), 0);
}
