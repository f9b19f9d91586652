import { join, literal, name, sql, type Sql } from '#engine';
import { cellOf, isWideDecimal, type Cell, type Plan, type PlannedColumn } from '#model';
import { readValues } from '#engines';
import { sideValueOf } from '#query';
import { same } from '#query';
import { valueOf } from '#query';
import { MIN_ROWS, type Claim, type Evidence, type FileSplit } from './claim.js';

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
    const conditions = [...new Set(candidates.map(({ segment }) => segment.holds))];
    const counts = join([sql`count(*)`, ...conditions.map((holds) => sql`count_if(${holds})`)]);
    const result = await evidence.engine.read(sql`select ${counts} from ${evidence.compared[side]}`);
    const [total = 0, ...sizes] = result.getRows()[0]!.map(Number);
    const sized = candidates.map((one) => ({ ...one, size: sizes[conditions.indexOf(one.segment.holds)]! }));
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
  { engine, workspace, narrowed }: Evidence,
  claims: Claim[],
  columns: PlannedColumn[],
): Promise<{ claim: Claim; segment: Unsized }[]> {
  if (claims.length === 0 || columns.length === 0) return [];
  const summaries = claims.map((claim, index) => {
    const parts = columns.map((column) => {
      const value = sideValueOf(column, claim.side);
      const isKept = same(sideValueOf(column, 'left'), sideValueOf(column, 'right'));
      const isOne = sql`(count(${value}) = 0 or (count(${value}) = count(*) and min(${value}) = max(${value})))`;
      const isShared = claim.columns.length > 0 ? sql`${isOne} and bool_and(${isKept})` : isOne;
      return sql`min(${value}) as ${valueOf(column)}, ${isShared} as ${name(`shared${column.id}`)}`;
    });
    return sql`select ${literal(index)} as claim, ${join(parts)} from ${narrowed?.widen(claim.relation, claim.side, columns) ?? claim.relation}`;
  });
  const table = await workspace.store('shared_values', join(summaries, sql` union all `));
  const segments = new Map<string, Unsized>();
  return (await readValues(engine, sql`from ${table} order by claim`)).flatMap((row, index) =>
    columns.flatMap((column) => {
      if (row[`shared${column.id}`] !== true) return [];
      const value = cellOf(row[`value${column.id}`] ?? null, column.form);
      const identity = JSON.stringify([column.id, value]);
      if (identity.length > MAX_VALUE_LENGTH) return [];
      const stored = sql`(select shared.${valueOf(column)} from ${table} shared where claim = ${literal(index)})`;
      const segment = segments.get(identity) ?? { column, value, holds: same(valueOf(column), stored) };
      segments.set(identity, segment);
      return [{ claim: claims[index]!, segment }];
    }),
  );
}
