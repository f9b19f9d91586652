import { join, literal, name, sql, zip, type Sql } from '#engine';
import { cellOf, isWideDecimal, type Cell, type Plan, type PlannedColumn } from '#model';
import { aggregateEach, boundOf, same, sideValueOf, valueOf, type Dialect, type FileSplit } from '#query';
import { MIN_ROWS, type Claim, type Evidence } from './claim.js';

/** The rows of a table that have one value in a column. */
export interface Segment {
  column: PlannedColumn;
  value: Cell;
  /** Of a row of `comparedRows`. */
  holds: Sql;
  /** Unknown when files that the diff left out may hold more. */
  rows?: number;
}

type Unsized = Omit<Segment, 'rows'>;

const MAX_COLUMNS = 100;
const MAX_VALUE_LENGTH = 200;
const MAX_CHANCE = 0.002;
const HANDFUL = 5;

/** For each claim whose rows all lie in a segment, and not by chance: the smallest such segment. */
export async function findSegments(evidence: Evidence, claims: Claim[]): Promise<Map<Claim, Segment>> {
  const columns = evidence.plan.columns.filter((column) => maySegment(evidence.plan, column)).slice(0, MAX_COLUMNS);
  const large = claims.filter(({ rows }) => rows >= MIN_ROWS);
  const possible = (await evidence.narrowed?.mayBeShared(large, columns)) ?? columns;
  const shared = await sharedValues(evidence, ...(await afterGlance(evidence, large, possible)));
  const found = new Map<Claim, Segment>();
  for (const side of ['left', 'right'] as const) {
    const candidates = shared.filter(({ claim }) => claim.side === side);
    if (candidates.length === 0) continue;
    const everyRow = sql`true`;
    const conditions = [...new Set([everyRow, ...candidates.map(({ segment }) => segment.holds)])];
    const count = (holds: Sql): Sql => sql`count_if(${holds})`;
    const rows = await evidence.allRows(side, [...new Set(candidates.map(({ segment }) => segment.column))]);
    const sizes = new Map(await aggregateEach(evidence.connection, conditions, count, rows));
    const total = Number(sizes.get(everyRow));
    const sized = candidates.map((one) => ({ ...one, size: Number(sizes.get(one.segment.holds)) }));
    for (const { claim, segment, size } of sized.sort((one, other) => one.size - other.size)) {
      if (found.has(claim) || (claim.rows < HANDFUL && claim.rows < size)) continue;
      const { outside, unknown } = unreadRows(evidence.files[side], segment.column[side].name);
      if (chanceOf(claim.rows, size, total + outside) * columns.length >= MAX_CHANCE) continue;
      found.set(claim, unknown === 0 ? { ...segment, rows: size } : segment);
    }
  }
  return found;
}

/** An unread file is known to lie outside a segment when it is in a partition that no read file is in. */
function unreadRows(files: FileSplit | undefined, column: string): { outside: number; unknown: number } {
  const partitions = new Set(files?.read.map(({ partition }) => partition?.get(column)));
  const counts = { outside: 0, unknown: 0 };
  for (const { partition, rows } of files?.unread ?? []) {
    counts[partitions.has(partition?.get(column)) ? 'unknown' : 'outside'] += rows;
  }
  return counts;
}

const KINDS = new Set(['text', 'boolean', 'integer', 'decimal', 'float', 'date', 'time', 'timestamp', 'uuid']);

/** Whether a column holds single values that a message can quote. */
export function isQuotable({ form }: PlannedColumn): boolean {
  return KINDS.has(form.kind) && !isWideDecimal(form);
}

function maySegment({ key }: Plan, column: PlannedColumn): boolean {
  return !column.masked && isQuotable(column) && !(key.length === 1 && key[0] === column);
}

/** That `rows` rows drawn from `total` all fall in one of the segments of this `size`. */
function chanceOf(rows: number, size: number, total: number): number {
  let chance = 1;
  for (let drawn = 1; drawn < rows && chance > 1e-12; drawn++) chance *= (size - drawn) / (total - drawn);
  return chance;
}

/** From this many claims times columns, a query of them all takes longer to plan than a glance takes. */
const MANY_TESTS = 60;
const GLANCE_ROWS = 100;

/** Leaves out the claims and the columns of which a few rows show that they share no value. */
async function afterGlance(
  { connection, plan, narrowed }: Evidence,
  claims: Claim[],
  columns: PlannedColumn[],
): Promise<[Claim[], PlannedColumn[]]> {
  const held = columns.filter((column) => (narrowed?.plan ?? plan).columns.includes(column));
  if (claims.length < 2 || claims.length * held.length < MANY_TESTS) return [claims, columns];
  const glances = claims.map(({ relation, only, side }, index) => {
    const values = [
      sql`${literal(index)} as claim`,
      ...held.map((column) => sql`${sideValueOf(column, side)} as ${valueOf(column)}`),
    ];
    const rows = only?.(values) ?? sql`(select ${join(values)} from ${relation})`;
    return sql`(select * from ${rows} limit ${literal(GLANCE_ROWS)})`;
  });
  const tests = held.map(
    (column) => sql`${isOneValue(connection.dialect, valueOf(column), column)} as ${name(`shared${column.id}`)}`,
  );
  const found = await connection.values(
    sql`select claim, ${join(tests)} from (${join(glances, sql` union all `)}) group by claim`,
  );
  const rows = new Map(found.map((row) => [claims[Number(row['claim'])], row]));
  const mayShare = (claim: Claim, { id }: PlannedColumn): boolean => rows.get(claim)?.[`shared${id}`] !== false;
  return [
    claims.filter((claim) => columns.some((column) => mayShare(claim, column))),
    columns.filter((column) => claims.some((claim) => mayShare(claim, column))),
  ];
}

/** An aggregate: all rows have the same `value`, which may be NULL. */
function isOneValue(dialect: Dialect, value: Sql, { form }: PlannedColumn): Sql {
  const [least, most] = [boundOf(dialect, 'min', value, form), boundOf(dialect, 'max', value, form)];
  return sql`(count(${value}) = 0 or (count(${value}) = count(*) and ${least} = ${most}))`;
}

async function sharedValues(
  { connection, widen, narrowed }: Evidence,
  claims: Claim[],
  columns: PlannedColumn[],
): Promise<{ claim: Claim; segment: Unsized }[]> {
  if (claims.length === 0 || columns.length === 0) return [];
  const summaries = claims.map((claim, index) => {
    const parts = columns.map((column) => {
      const value = sideValueOf(column, claim.side);
      const isKept = same(sideValueOf(column, 'left'), sideValueOf(column, 'right'));
      const isOne = isOneValue(connection.dialect, value, column);
      const isShared = claim.columns.length > 0 ? sql`${isOne} and bool_and(${isKept})` : isOne;
      return sql`${boundOf(connection.dialect, 'min', value, column.form)} as ${valueOf(column)}, ${isShared} as ${name(`shared${column.id}`)}`;
    });
    const values = columns.flatMap((column) => [sideValueOf(column, 'left'), sideValueOf(column, 'right')]);
    const rows = claim.only && !narrowed ? claim.only(values) : widen(claim.relation, claim.side, columns);
    return sql`select ${literal(index)} as claim, ${join(parts)} from ${rows}`;
  });
  const table = await connection.store('shared_values', join(summaries, sql` union all `));
  const segments = new Map<string, Unsized>();
  const readable = columns.map(
    (one) => sql`${connection.dialect.readable(valueOf(one), one.form)} as ${name(`shown${one.id}`)}`,
  );
  const found = await connection.values(sql`select *, ${join(readable)} from ${table} order by claim`);
  return zip(claims, found).flatMap(([claim, row], index) =>
    columns.flatMap((column) => {
      if (row[`shared${column.id}`] !== true) return [];
      const value = cellOf(row[`shown${column.id}`] ?? null, column.form);
      const identity = JSON.stringify([column.id, value]);
      if (identity.length > MAX_VALUE_LENGTH) return [];
      const stored = sql`(select shared.${valueOf(column)} from ${table} shared where claim = ${literal(index)})`;
      const segment = segments.get(identity) ?? { column, value, holds: same(valueOf(column), stored) };
      segments.set(identity, segment);
      return [{ claim, segment }];
    }),
  );
}
