import { join, literal, name, only, sql, type Engine } from '#engine';
import { changesValues, rowsAffected, type Effect } from '#model';
import type { Table } from '#sources';
import { columnOf, comparedColumns, measureEffect, rowsLacking, type EffectOptions } from '../effect.js';
import type { Sandbox } from '../sandbox/sandbox.js';

const OTHER_ORDERS = [1, 2, 3];
const FEW_ROWS = 20;

/** A result, and the same query's on inputs in another order. */
export interface Rerun {
  result: Table;
  inOrder: (order: number) => Promise<Table>;
}

/**
 * Whether a query could as well have given `other`, from which its result differs by `gap`. Ties and rounded sums
 * depend on the order of the inputs' rows, so the query is run on other orders to see what it leaves open.
 * It is `unknown` where that is most of its rows, since a real change could hide there.
 */
export async function couldGive(
  sandbox: Sandbox,
  { result, inOrder }: Rerun,
  other: Table,
  gap: Effect,
  options: EffectOptions,
): Promise<boolean | 'unknown'> {
  if (!changesValues(gap)) return true;
  if (result.rows !== other.rows) return false;
  const { engine } = sandbox;
  const reruns = [];
  const noises = [];
  for (const order of OTHER_ORDERS) {
    const rerun = await inOrder(order);
    reruns.push(rerun);
    noises.push(await measureEffect(engine, result, rerun, options));
    // What is open in most rows shows in the first other order.
    if (!noises.some(changesValues) && rowsAffected(gap) > Math.max(result.rows / 2, FEW_ROWS)) return false;
  }
  const most = Math.max(...noises.map(rowsAffected));
  const open = new Set(noises.flatMap(({ columns }) => columns.map((column) => column.name)));
  const areRowsOpen = noises.some(({ removed }) => removed > 0);
  const isAlike = areRowsOpen || (gap.removed === 0 && gap.columns.every((column) => open.has(column.name)));
  if (most === 0 || !isAlike) return false;

  // A sum on the edge between two roundings may fall on one side in every order that was tried.
  const steps = await lastPlaces(engine, result, [...open]);
  const rounded = { ...options, tolerance: { ...steps, ...options.tolerance } };
  if (rowsAffected(gap) <= 3 * most + 2 && !changesValues(await measureEffect(engine, result, other, rounded)))
    return true;

  const columns = join(comparedColumns(result, other, options).map(name));
  const selects = [];
  for (const table of [result, ...reruns]) selects.push(sql`select ${columns} from ${name(await sandbox.add(table))}`);
  const certain = await sandbox.table(join(selects, sql` intersect all `).compile().text);
  if ((await rowsLacking(engine, certain, other, options)) > 0) return false;
  return certain.rows * 2 >= result.rows || 'unknown';
}

const PLACES = [0, 1, 2, 3, 4, 5, 6];

/** For each of these columns that holds rounded floats, a little more than one unit of its last place. */
async function lastPlaces(engine: Engine, table: Table, names: string[]): Promise<Record<string, number>> {
  const steps: [string, number][] = [];
  for (const column of table.columns.filter((one) => one.type.kind === 'float' && names.includes(one.name))) {
    const value = columnOf(table, column.name);
    const tests = PLACES.map((places) => sql`bool_and(round(${value}, ${literal(places)}) = ${value})`);
    const found = await engine.rows<{ fits: boolean[] }>(sql`select [${join(tests)}] as fits from ${table.relation()}`);
    const places = only(found).fits.indexOf(true);
    if (places >= 0) steps.push([column.name, 1.5 * 10 ** -places]);
  }
  return Object.fromEntries(steps);
}
