import { join, literal, sql, type Engine, type Sql } from '#engine';
import { withConnection } from '#engines';
import { isExact, planDiff, type Plan, type PlannedColumn, type RowDiff, type Side } from '#model';
import { aggregateEach, all, both, comparedRows, indexesOf, matching, valueOf } from '#query';
import type { Both, Connection, OpenTable } from '#query';
import type { Table } from '#sources';

const SAMPLE_ROWS = 5_000;
/** Up to this many rows, grouping them all costs less than any cleverer way. */
const FEW_ROWS = 100_000;
/** Of the likeliest columns, how many are tried alone, in pairs and in threes. */
const TRIED = [32, 10, 6];
/** How many combinations may be checked against the whole tables. */
const MAX_CHECKS = 4;

const KEY_KINDS = new Set(['integer', 'uuid', 'text', 'date', 'timestamp', 'time', 'decimal', 'binary', 'boolean']);

type Key = PlannedColumn[];

/**
 * Up to three columns that are unique on both sides. Combinations are screened on the first rows, and only one that
 * was then checked on every row is suggested. Rows are held as hashes: a collision can lose a key, never invent one.
 */
export async function suggestKey(
  connection: Connection,
  plan: Plan,
  tables: Both<OpenTable>,
): Promise<Pick<RowDiff, 'suggestedKey'>> {
  const columns = plan.columns
    .filter(({ form, masked, tolerance }) => KEY_KINDS.has(form.kind) && !masked && isExact(tolerance))
    .sort((one, other) => likeliness(other) - likeliness(one))
    .slice(0, TRIED[0]);
  const mostRows = Math.max(tables.left.rows, tables.right.rows);
  if (columns.length === 0 || mostRows < 2) return {};
  const { dialect } = connection;
  const isLarge = mostRows > FEW_ROWS && tables.left.chunksOf !== undefined && tables.right.chunksOf !== undefined;
  const shortcuts = isLarge ? connection.shortcuts : undefined;
  // 0 stands for NULL alone.
  const hashes = columns
    .map(valueOf)
    .map((value) => sql`case when ${value} is null then 0 else greatest(${dialect.hash([value])}, 1) end as ${value}`);
  const hashed = (side: Side, rows = tables[side].relation({ columns: indexesOf(columns, side) })): Sql => {
    const compared = comparedRows(dialect, { ...plan, mode: 'multiset', columns }, side, rows);
    return sql`select ${literal(side)} as side, ${join(hashes)} from ${compared}`;
  };
  const isUnique = async (side: Side, key: Key): Promise<boolean> =>
    shortcuts !== undefined && shortcuts.hasUniqueKeys({ ...plan, key }, side, tables[side]);

  const first = both(
    (side) => sql`(${hashed(side, shortcuts?.head(tables[side], SAMPLE_ROWS))} limit ${literal(SAMPLE_ROWS)})`,
  );
  const everyRow = sql`(${hashed('left')} union all ${hashed('right')})`;
  const evidence = [await connection.store('key_sample', sql`${first.left} union all ${first.right}`)];
  for (let checks = 0; checks < MAX_CHECKS; checks++) {
    const key = await bestKey(connection, columns, evidence);
    if (!key) break;
    const isProved = mostRows <= SAMPLE_ROWS || ((await isUnique('left', key)) && (await isUnique('right', key)));
    const repeats = isProved ? undefined : await someRepeats(connection, everyRow, key);
    if (!repeats) return { suggestedKey: plan.columns.filter((one) => key.includes(one)).map(({ name }) => name) };
    evidence.push(repeats);
  }
  return {};
}

/** Columns outside `exclude` that are unique in one table, if any are found. */
export async function keyOf(engine: Engine, table: Table, exclude: string[]): Promise<string[] | null> {
  const schema = { uri: table.pin.uri, columns: table.columns };
  const [plan, tables] = [planDiff(schema, schema, { exclude }), both(() => table)];
  return (await withConnection(engine, {}, (connection) => suggestKey(connection, plan, tables))).suggestedKey ?? null;
}

function likeliness({ name, form }: PlannedColumn): number {
  const words = name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
  const isIdLike = /(^|[\W_])(id|key|uuid|guid|pk|code|no|number)$/.test(words);
  return (name.toLowerCase() === 'id' ? 4 : 0) + (isIdLike ? 2 : 0) + (['integer', 'uuid'].includes(form.kind) ? 1 : 0);
}

/** The smallest combination that is unique in each table of `evidence`, and if possible one with no NULL. */
async function bestKey(connection: Connection, columns: PlannedColumn[], evidence: Sql[]): Promise<Key | undefined> {
  const parts = join(
    evidence.map((table, index) => sql`select ${literal(index)} as part, * from ${table}`),
    sql` union all `,
  );
  let withNulls: Key | undefined;
  for (const [index, tried] of TRIED.entries()) {
    const keys = combinations(columns.slice(0, tried), index + 1);
    if (keys.length === 0) break;
    const gradeOf = (key: Key): Sql => {
      const values = key.map(valueOf);
      return sql`case when count(distinct (part, side, ${join(values)})) < count(*) then 'repeats'
        when bool_or(0 in (${join(values)})) then 'nulls' else 'unique' end`;
    };
    const graded = await aggregateEach(connection, keys, gradeOf, sql`(${parts})`);
    const first = (wanted: string): Key | undefined => graded.find(([, grade]) => grade === wanted)?.[0];
    if (first('unique')) return first('unique');
    withNulls ??= first('nulls');
  }
  return withNulls;
}

/** Some rows that share their key, which also rule out other combinations. Undefined when no key repeats. */
async function someRepeats(connection: Connection, rows: Sql, key: Key): Promise<Sql | undefined> {
  const identity = sql`side, ${join(key.map(valueOf))}`;
  const repeated = await connection.store(
    'key_repeats',
    sql`select ${identity} from ${rows} group by ${identity} having count(*) > 1 order by ${identity} limit 100`,
  );
  if ((await connection.tuples(sql`select side from ${repeated} limit 1`)).length === 0) return undefined;
  const isSame = all([sql`side`, ...key.map(valueOf)].map((one) => sql`own.${one} = other.${one}`));
  return connection.store(
    'key_evidence',
    sql`select own.* from ${matching(connection.dialect, sql`${rows} own`, 'semi', sql`${repeated} other`, isSame)}
      order by ${identity} limit ${literal(SAMPLE_ROWS)}`,
  );
}

function combinations(columns: PlannedColumn[], size: number): Key[] {
  if (size === 0) return [[]];
  return columns.flatMap((column, index) =>
    combinations(columns.slice(index + 1), size - 1).map((rest) => [column, ...rest]),
  );
}
