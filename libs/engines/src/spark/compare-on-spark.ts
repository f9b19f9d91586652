import { Engine, join, literal, sql, type Sql } from '#engine';
import { DriftlineError, formatNumber } from '#model';
import type { DiffOptions, Plan, Problem, Side, TableDiff } from '#model';
import type { SparkSession } from '#spark';
import { columnAt, type Table } from '#sources';
import { canonical } from '#query';
import { close } from '#query';
import { reportOn, type Findings } from '#diff';
import { comparedTables, type ComparedTables } from '#diff';
import { filterTable } from '../duckdb/user-sql/filter.js';
import { findByValue } from '#query';
import { summarizeRows, type RowSource } from '#diff';
import { both, comparedRows, POSITION, type Both } from '#query';
import { sparkCondition, type Condition } from './condition.js';
import { sparkText } from './quoting.js';
import { requireSparkFormat, sparkRelation } from './relation.js';
import { SPARK } from './dialect.js';
import { SparkWorkspace } from './connection.js';

const HINTS_LEFT_OUT: Problem = {
  code: 'hints_left_out',
  message:
    'Spark gives counts and samples. For explanations, a suggested key and likely renames, use the engine "duckdb".',
};

/** `compareTables`, with the rows read and compared by Spark. Throws `DriftlineError`, never a partial result. */
export async function compareOnSpark(
  session: SparkSession,
  name: string,
  left: Table,
  right: Table,
  options: DiffOptions,
): Promise<TableDiff> {
  requireSparkFormat(left);
  requireSparkFormat(right);
  const conditions = new Map<Table, Condition>();
  // DuckDB checks the options and the filter here, and is given no row.
  const compared = await Engine.with({ signal: session.signal }, (engine) =>
    comparedTables(engine, left, right, options, async (_, table, where, scope = {}) => {
      await filterTable(engine, { ...table, relation: () => table.relation({ files: [] }) }, where, scope);
      conditions.set(table, await sparkCondition(engine, table, where, scope));
      return table;
    }),
  );
  const { plan, tables } = compared;
  const filters = both((side) => conditions.get(tables[side]));
  const open = (): Promise<Both<RowSource>> => openSources(session, compared, filters);
  const filtered = options.where === undefined ? undefined : await open();
  const counted = both((side) => ({ ...tables[side], rows: (filtered ?? tables)[side].rows }));
  return reportOn(name, { ...compared, tables: counted }, async (oneSided) => {
    const found = plan.columns.length > 0 ? await compareRows(session, plan, filtered ?? (await open())) : undefined;
    const differs = found && found.rows.added + found.rows.removed + found.rows.changed > 0;
    const lacksHints = differs || (oneSided.left.length > 0 && oneSided.right.length > 0);
    return { compared: found, warnings: lacksHints ? [HINTS_LEFT_OUT] : [] };
  });
}

function compareRows(session: SparkSession, plan: Plan, sources: Both<RowSource>): Promise<Findings['compared']> {
  return SparkWorkspace.with(session, async (workspace) => {
    const rows = both((side) => comparedRows(plan, side, sources[side].relation, [], SPARK));
    const found = await findByValue(workspace, plan, rows);
    return { ...(await summarizeRows(workspace, plan, sources, found)), explanations: [] };
  });
}

/** Also checks that Spark sees as many rows as the footers hold: it passes over some files in silence. */
async function openSources(
  session: SparkSession,
  { plan, tables, wholeLeft }: ComparedTables,
  filters: Both<Condition | undefined>,
): Promise<Both<RowSource>> {
  const position = plan.mode === 'position';
  const compared = both((side) => plan.columns.map((column) => column[side].index));
  const relationOf = (side: Side, table: Table): Promise<Sql> =>
    sparkRelation(session, table, {
      position,
      columns: [...new Set([...compared[side], ...(filters[side]?.columns ?? [])])],
    });
  const whole = { left: await relationOf('left', wholeLeft), right: await relationOf('right', tables.right) };
  requireExact(plan);
  const counts = both(
    (side) => sql`select ${literal(side)} as side, count(*) as seen,
      count_if(${filters[side]?.test ?? sql`true`}) as kept from ${whole[side]}`,
  );
  const found = await session.rows<Record<'side' | 'seen' | 'kept', string>>(
    sparkText(sql`${counts.left} union all ${counts.right}`),
  );
  return both((side) => {
    const { seen, kept } = found.find((row) => row.side === side)!;
    if (Number(seen) !== tables[side].rows) throw otherRows(tables[side], Number(seen));
    const filter = filters[side];
    if (!filter) return { relation: whole[side], rows: Number(seen) };
    const renumbered = position ? [sql`row_number() over (order by ${POSITION})::bigint - 1 as ${POSITION}`] : [];
    const columns = join([...compared[side].map(columnAt), ...renumbered]);
    return { relation: sql`(select ${columns} from ${whole[side]} where ${filter.test})`, rows: Number(kept) };
  });
}

/** Writes each column's comparison once, so that what the dialect refuses is refused early and with the column's name. */
function requireExact({ columns }: Plan): void {
  for (const { name, left, right, form, tolerance } of columns) {
    try {
      close(
        canonical(sql`l`, left.type, form, SPARK),
        canonical(sql`r`, right.type, form, SPARK),
        form,
        tolerance,
        SPARK,
      );
    } catch (cause) {
      if (!(cause instanceof DriftlineError)) throw cause;
      throw new DriftlineError(cause.code, `In the column "${name}", ${cause.message}`, { cause });
    }
  }
}

function otherRows({ pin, rows }: Table, seen: number): DriftlineError {
  return new DriftlineError(
    'spark_cannot_read',
    `Spark finds ${formatNumber(seen)} rows in ${pin.uri}, which has ${formatNumber(rows)}. Check that Spark reads the same files at that address, that none changed meanwhile, and that no file's name begins with "_" or ".".`,
  );
}
