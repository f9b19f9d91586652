import { join, literal, name, sql, zip, type Sql } from '#engine';
import { cellOf, isWideDecimal, type Cell, type Plan, type PlannedColumn } from '#model';
import { aggregateEach, boundOf, same, sideValueOf, valueOf, type FileSplit } from '#query';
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
  const shared = await sharedValues(evidence, large, (await evidence.narrowed?.mayBeShared(large, columns)) ?? columns);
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

async function sharedValues(
  { connection, widen }: Evidence,
  claims: Claim[],
  columns: PlannedColumn[],
): Promise<{ claim: Claim; segment: Unsized }[]> {
  if (claims.length === 0 || columns.length === 0) return [];
  const summaries = claims.map((claim, index) => {
    const parts = columns.map((column) => {
      const value = sideValueOf(column, claim.side);
      const isKept = same(sideValueOf(column, 'left'), sideValueOf(column, 'right'));
      const bound = (end: 'min' | 'max'): Sql => boundOf(connection.dialect, end, value, column.form);
      const isOne = sql`(count(${value}) = 0 or (count(${value}) = count(*) and ${bound('min')} = ${bound('max')}))`;
      const isShared = claim.columns.length > 0 ? sql`${isOne} and bool_and(${isKept})` : isOne;
      return sql`${bound('min')} as ${valueOf(column)}, ${isShared} as ${name(`shared${column.id}`)}`;
    });
    return sql`select ${literal(index)} as claim, ${join(parts)} from ${widen(claim.relation, claim.side, columns)}`;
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
