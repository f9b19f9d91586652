import { compareTables } from '#diff';
import { join, literal, sql, type Engine, type Sql } from '#engine';
import type { DiffOptions, Effect, TableDiff } from '#model';
import { columnAt, type Table } from '#sources';
import { explained, roughFactors } from './how-changed.js';
import { withIntervals } from './intervals.js';

/** How a node's tables are compared. Names that either table lacks are passed over. */
export type EffectOptions = Pick<DiffOptions, 'key' | 'exclude' | 'mask' | 'rtol' | 'atol' | 'decimals' | 'tolerance'>;

/** Floats that are added in another order differ by less than this. */
const SUMMATION_NOISE = 1e-9;

/** How `changed` differs from `without`. Rows that no key pairs are paired by the columns that kept their values. */
export async function measureEffect(
  engine: Engine,
  without: Table,
  changed: Table,
  given: EffectOptions = {},
): Promise<Effect> {
  const options = fitted(given, without, changed);
  const pair = (way: DiffOptions): Promise<Paired> => pairRows(engine, without, changed, { ...options, ...way });
  let best = await pair({});
  if (best.added > 0 && best.removed > 0) {
    const isOneRow = without.rows === 1 && changed.rows === 1;
    const key = isOneRow ? [] : await intactColumns(engine, without, changed, options);
    if (isOneRow || key.length > 0) {
      const other = await pair(isOneRow ? { key: undefined, mode: 'position' } : { key });
      if (other.removed < best.removed && Math.min(other.added, other.removed) === 0) best = other;
    }
  }
  const { added, removed, changedRows, changedByColumn, factors, diff } = best;
  const columns = Object.entries(changedByColumn)
    .filter(([, rows]) => rows > 0)
    .sort(([, one], [, other]) => other - one)
    .map(([name, rows]) => {
      const how = explained(name, rows, diff.explanations) ?? factors.get(name);
      return { name, rows, ...(how !== undefined && { how }) };
    });
  const retypedColumns = diff.schema.retyped.map(({ name }) => name);
  return {
    rowsWithout: without.rows,
    rowsWith: changed.rows,
    added,
    removed,
    changed: changedRows,
    columns,
    addedColumns: diff.schema.added.map(({ name }) => name),
    removedColumns: diff.schema.removed.map(({ name }) => name),
    ...(retypedColumns.length > 0 && { retypedColumns }),
  };
}

/** How many rows of `part` are not among those of `whole`. */
export async function rowsLacking(engine: Engine, part: Table, whole: Table, given: EffectOptions): Promise<number> {
  const options = { ...fitted(given, part, whole), key: undefined };
  return (
    (await compareTables(engine, 'replay', withIntervals(part), withIntervals(whole), options)).rows?.removed ??
    part.rows
  );
}

/** The columns that both tables have, and that are compared. */
export function comparedColumns(left: Table, right: Table, { exclude = [] }: EffectOptions): string[] {
  const names = new Set(left.columns.map(({ name }) => name));
  return right.columns.map(({ name }) => name).filter((name) => names.has(name) && !exclude.includes(name));
}

/** A column of `Table.relation`, by its real name. */
export const columnOf = ({ columns }: Table, name: string): Sql =>
  columnAt(columns.findIndex((column) => column.name === name));

function fitted(given: EffectOptions, left: Table, right: Table): DiffOptions {
  const common = comparedColumns(left, right, {});
  const compared = comparedColumns(left, right, given);
  const { key = [], mask = [], decimals, rtol = 0, atol = 0 } = given;
  const isMasked = (name: string): boolean => mask.some((one) => one.toLowerCase() === name.toLowerCase());
  const hasSingles = right.columns.some(({ type }) => type.kind === 'float' && type.bits < 64);
  const tolerance = Object.entries(given.tolerance ?? {}).filter(([name]) => compared.includes(name));
  const isKey = (name: string): boolean => compared.includes(name) && !tolerance.some(([one]) => one === name);
  return {
    key: key.length > 0 && key.every(isKey) ? key : undefined,
    exclude: common.filter((name) => !compared.includes(name)),
    mask: common.filter(isMasked),
    tolerance: Object.fromEntries(tolerance),
    samples: 0,
    ...(decimals === undefined
      ? // The default is wider for single precision, and a setting would take its place.
        { rtol: hasSingles ? given.rtol : Math.max(rtol, SUMMATION_NOISE), atol: Math.max(atol, SUMMATION_NOISE) }
      : { decimals }),
  };
}

interface Paired {
  added: number;
  removed: number;
  changedRows: number;
  changedByColumn: Record<string, number>;
  factors: Map<string, string>;
  diff: TableDiff;
}

async function pairRows(engine: Engine, left: Table, right: Table, options: DiffOptions): Promise<Paired> {
  // With no column in common, only the numbers of rows can be compared.
  const growth = comparedColumns(left, right, options).length === 0 ? right.rows - left.rows : 0;
  let counts = { added: Math.max(growth, 0), removed: Math.max(-growth, 0), changedRows: 0, changedByColumn: {} };
  let factors = new Map<string, string>();
  const diff = await compareTables(engine, 'replay', withIntervals(left), withIntervals(right), options, {
    // With no key, these counts have the rows that differ in one column paired.
    observe: async ({ plan }, { added, removed, changed, changedByColumn }) => {
      counts = { added: added.rows, removed: removed.rows, changedRows: changed.rows, changedByColumn };
      const edited = plan.columns.filter(({ name }) => (changedByColumn[name] ?? 0) > 0);
      factors = await roughFactors(engine, edited, changed.relation);
    },
  });
  return { ...counts, factors, diff };
}

/** The exact columns in which the larger table has every value of the smaller, if they are enough to pair rows by. */
async function intactColumns(engine: Engine, left: Table, right: Table, options: DiffOptions): Promise<string[]> {
  const compared = comparedColumns(left, right, options);
  const floats = [left, right].flatMap(({ columns }) => columns.filter(({ type }) => type.kind === 'float'));
  const exact = compared.filter(
    (name) => !floats.some((float) => float.name === name) && !Object.hasOwn(options.tolerance ?? {}, name),
  );
  if (exact.length === 0) return [];
  const [smaller, larger] = left.rows <= right.rows ? [left, right] : [right, left];
  const hashes = (table: Table, weight: number): Sql => sql`
    select unnest(range(${literal(exact.length)})) as place, ${literal(weight)} as weight,
      unnest([${join(exact.map((name) => sql`hash(${columnOf(table, name)}::varchar)`))}]) as hash
    from ${table.relation()}`;
  const found = await engine.rows<{ place: string; isUnique: boolean }>(sql`
    select place, max(copies) <= 1 as "isUnique" from (
      select place, sum(weight) as excess, count_if(weight > 0) as copies
      from (${hashes(smaller, 1)} union all ${hashes(larger, -1)}) group by place, hash)
    group by place having max(excess) <= 0 order by place`);
  // Where rows came or went, a few columns of few values would pair rows that have nothing to do with each other.
  const isEnough = left.rows === right.rows || found.length * 2 >= exact.length || found.some((one) => one.isUnique);
  return isEnough ? found.flatMap(({ place }) => exact[Number(place)] ?? []) : [];
}
