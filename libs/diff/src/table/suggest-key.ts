import { join, literal, sql, type Engine, type Sql } from '#engine';
import { isExact, type Plan, type PlannedColumn, type RowDiff, type Side } from '#model';
import type { Table } from '#sources';
import { headOf, type Part } from '#engines';
import { hasUniqueKeys } from '#engines';
import { both, comparedRows, valueOf, type Both } from '#query';
import { Workspace } from '#engines';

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
  engine: Engine,
  plan: Plan,
  tables: Both<Table>,
): Promise<Pick<RowDiff, 'suggestedKey'>> {
  const columns = plan.columns
    .filter(({ form, masked, tolerance }) => KEY_KINDS.has(form.kind) && !masked && isExact(tolerance))
    .sort((one, other) => likeliness(other) - likeliness(one))
    .slice(0, TRIED[0]);
  const mostRows = Math.max(tables.left.rows, tables.right.rows);
  if (columns.length === 0 || mostRows < 2) return {};
  const isLarge = mostRows > FEW_ROWS && tables.left.chunksOf !== undefined && tables.right.chunksOf !== undefined;
  // 0 stands for NULL, and no odd hash is 0.
  const hashes = columns.map(valueOf).map((value) => sql`if(${value} is null, 0, hash(${value}) | 1) as ${value}`);
  const hashed = (side: Side, part?: Part): Sql => {
    const compared = comparedRows({ ...plan, mode: 'multiset', columns }, side, tables[side].relation(part));
    return sql`select ${literal(side)} as side, ${join(hashes)} from ${compared}`;
  };
  const isUnique = (side: Side, key: Key): Promise<boolean> =>
    hasUniqueKeys(engine, { ...plan, key }, side, tables[side]);

  return Workspace.with(engine, async (workspace) => {
    const first = both((side) => {
      const head = isLarge ? headOf({ files: tables[side].files, spans: [] }, SAMPLE_ROWS) : undefined;
      return sql`(${hashed(side, head)} limit ${literal(SAMPLE_ROWS)})`;
    });
    const sample = await workspace.store('key_sample', sql`${first.left} union all ${first.right}`);
    const everyRow = sql`(${hashed('left')} union all ${hashed('right')})`;
    const evidence = [sample];
    for (let checks = 0; checks < MAX_CHECKS; checks++) {
      const key = await bestKey(engine, columns, evidence);
      if (!key) break;
      const isProved =
        mostRows <= SAMPLE_ROWS || (isLarge && (await isUnique('left', key)) && (await isUnique('right', key)));
      const repeats = isProved ? undefined : await someRepeats(workspace, everyRow, key);
      if (!repeats) return { suggestedKey: plan.columns.filter((one) => key.includes(one)).map(({ name }) => name) };
      evidence.push(repeats);
    }
    return {};
  });
}

function likeliness({ name, form }: PlannedColumn): number {
  const lastWord = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[\W_]/)
    .at(-1)!;
  const isIdLike = ['id', 'key', 'uuid', 'guid', 'pk', 'code', 'no', 'number'].includes(lastWord);
  return (name.toLowerCase() === 'id' ? 4 : 0) + (isIdLike ? 2 : 0) + (['integer', 'uuid'].includes(form.kind) ? 1 : 0);
}

/** The smallest combination that is unique in each table of `evidence`, and if possible one with no NULL. */
async function bestKey(engine: Engine, columns: PlannedColumn[], evidence: Sql[]): Promise<Key | undefined> {
  const parts = join(
    evidence.map((table, index) => sql`select ${literal(index)} as part, * from ${table}`),
    sql` union all `,
  );
  let withNulls: Key | undefined;
  for (const [index, tried] of TRIED.entries()) {
    const keys = combinations(columns.slice(0, tried), index + 1);
    if (keys.length === 0) break;
    const grades = keys.map((key) => {
      const values = join(key.map(valueOf));
      return sql`case when count(distinct (part, side, ${values})) < count(*) then 'repeats'
        when min(least(${values})) = 0 then 'nulls' else 'unique' end`;
    });
    const [found = []] = (await engine.read(sql`select ${join(grades)} from (${parts})`)).getRows();
    if (found.includes('unique')) return keys[found.indexOf('unique')];
    withNulls ??= keys[found.indexOf('nulls')];
  }
  return withNulls;
}

/** Some rows that share their key, which also rule out other combinations. Undefined when no key repeats. */
async function someRepeats(workspace: Workspace, rows: Sql, key: Key): Promise<Sql | undefined> {
  const identity = sql`side, ${join(key.map(valueOf))}`;
  const repeated = await workspace.store(
    'key_repeats',
    sql`select ${identity} from ${rows} group by all having count(*) > 1 order by all limit 100`,
  );
  if ((await workspace.engine.rows(sql`from ${repeated} limit 1`)).length === 0) return undefined;
  return workspace.store(
    'key_evidence',
    sql`select * from ${rows} semi join ${repeated} using (${identity}) order by ${identity} limit ${literal(SAMPLE_ROWS)}`,
  );
}

function combinations(columns: PlannedColumn[], size: number): Key[] {
  if (size === 0) return [[]];
  return columns.flatMap((column, index) =>
    combinations(columns.slice(index + 1), size - 1).map((rest) => [column, ...rest]),
  );
}
