import { sql, type Engine } from '#engine';
import { DriftlineError } from '#model';
import { mapOperands, type Expression } from './syntax.js';
import { invalidExpression, type Usage } from './usage.js';

const MAX_DEPTH = 100;

const ALLOWED = new Set(
  'BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION LAMBDA OPERATOR TYPE'.split(' '),
);

const REFUSED: Record<string, string> = {
  SUBQUERY: 'a subquery',
  PARAMETER: 'a parameter',
  WINDOW: 'a window function',
  STAR: '* or COLUMNS',
  POSITIONAL_REFERENCE: "a column's number",
};

/** DuckDB gives no stability for a macro. These are the ones that only compute on their arguments. */
const PURE_MACROS = /^((list|array|map)_\w+|if|nullif|split_part|date_add|days_in_month|fdiv|fmod|json)$/;

/** DuckDB 2.0.0 calls these consistent, but they read the clock, the catalog or the engine's state, or take SQL. */
const IMPURE =
  /^(__|current_|enum_|st_|.*duckdb|json_(de)?serialize|(age|alias|combine|finalize|getenv|index_key|version)$)/;

const AGGREGATE_MACROS = new Set(['geomean', 'geometric_mean', 'wavg', 'weighted_avg']);

/** These give whichever rows a thread met first, or a random sample. */
const UNSTEADY_AGGREGATES = new Set('any_value approx_quantile arbitrary first last reservoir_quantile'.split(' '));

/** Throws unless the expression computes on its columns and constants alone, with the same result every time. */
export async function vet(engine: Engine, expression: Expression, usage: Usage): Promise<void> {
  const calls: string[] = [];

  function visit(node: Expression, depth: number): Expression {
    if (depth > MAX_DEPTH) {
      const message = `"${usage.setting}" nests more than ${MAX_DEPTH} levels deep, which is the limit. Simplify it.`;
      throw new DriftlineError('limit_exceeded', message);
    }
    if (!ALLOWED.has(node.class)) throw invalidExpression(usage, `may not hold ${REFUSED[node.class] ?? node.class}`);
    if (node.class === 'FUNCTION') calls.push((node.qualified_name?.path ?? [node.function_name]).join('.'));
    return mapOperands(node, (operand) => visit(operand, depth + 1));
  }
  visit(expression, 0);

  // DuckDB takes longer to list its functions than to filter a million rows.
  const functions = calls.length > 0 ? await functionNames(engine) : new Set<string>();
  const aggregates = usage.kind === 'aggregate' ? await aggregateNames(engine) : new Set<string>();
  let aggregated = false;
  for (const called of calls) {
    const bare = called.toLowerCase().replace(/^main\./, '');
    if (aggregates.has(bare)) aggregated = true;
    else if (!functions.has(bare)) {
      const beyond = usage.kind === 'aggregate' ? "the table's values" : "one row's values";
      throw invalidExpression(usage, `may not call ${called}(), which is unknown or depends on more than ${beyond}`);
    }
  }
  if (usage.kind === 'aggregate' && !aggregated) throw invalidExpression(usage, 'holds no aggregate');
}

async function functionNames(engine: Engine): Promise<Set<string>> {
  const known = await engine.rows<{ name: string; macro: boolean; consistent: boolean }>(sql`
    select lower(function_name) as name, bool_or(function_type = 'macro') as macro,
      bool_and(stability is not distinct from 'CONSISTENT') as consistent
    from duckdb_functions() where internal and function_type in ('scalar', 'macro') group by all`);
  const pure = known.filter(({ name, macro, consistent }) => (macro ? PURE_MACROS.test(name) : consistent));
  return new Set(pure.map(({ name }) => name).filter((name) => !IMPURE.test(name)));
}

async function aggregateNames(engine: Engine): Promise<Set<string>> {
  const known = await engine.rows<{ name: string }>(sql`
    select distinct lower(function_name) as name from duckdb_functions() where internal and function_type = 'aggregate'`);
  const steady = known.map(({ name }) => name).filter((name) => !IMPURE.test(name) && !UNSTEADY_AGGREGATES.has(name));
  return new Set([...steady, ...AGGREGATE_MACROS]);
}
