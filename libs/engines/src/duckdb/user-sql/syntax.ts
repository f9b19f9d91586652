import { only, printedSql, sql, value, type Engine, type Sql } from '#engine';
import { invalidExpression, WHERE, type Usage } from './usage.js';

/** An expression in DuckDB's own syntax tree, with the members that are read here. */
export interface Expression {
  class: string;
  type: string;
  alias?: string;
  column_names?: string[];
  function_name?: string;
  qualified_name?: { path: string[] };
  syntax_type?: string;
  literal?: { kind: string; text: string };
  arguments?: { expression: Expression }[];
  filter?: Expression | null;
  case_checks?: Record<'when_expr' | 'then_expr', Expression>[];
  else_expr?: Expression;
  [member: string]: unknown;
}

interface Parsed {
  error_message?: string;
  statements?: { node: { select_list?: Expression[] } }[];
}

/** The tree of exactly one expression. A second one, a clause or a statement after it is an error. */
export async function parseExpression(engine: Engine, text: string, usage: Usage = WHERE): Promise<Expression> {
  const parsed = await parseSelect(engine, text);
  if (parsed.error_message !== undefined)
    throw invalidExpression(usage, `is not one SQL expression (${parsed.error_message})`);
  const expression = parsed.statements?.[0]?.node.select_list?.[0];
  if (!expression || expression.alias || JSON.stringify(parsed) !== (await selectOf(engine, expression))) {
    throw invalidExpression(usage, 'holds more than one expression');
  }
  return expression;
}

/** The tree as SQL. Nothing of the text that it came from remains, such as a comment. */
export async function printExpression(engine: Engine, expression: Expression): Promise<Sql> {
  const printed = await engine.rows<{ text: string }>(
    sql`select json_deserialize_sql(${value(await selectOf(engine, expression))}::json) as text`,
  );
  return sql`(${printedSql(only(printed).text.replace(/^SELECT /, ''))})`;
}

/** A copy of a node in which each expression directly below it is changed. */
export function mapOperands(node: Expression, change: (operand: Expression) => Expression): Expression {
  const inMembers = (object: object): object =>
    Object.fromEntries(Object.entries(object).map(([key, member]) => [key, visit(member)]));
  function visit(member: unknown): unknown {
    if (typeof member !== 'object' || member === null) return member;
    if (Array.isArray(member)) return member.map(visit);
    return 'class' in member ? change(member as Expression) : inMembers(member);
  }
  return inMembers(node) as Expression;
}

async function parseSelect(engine: Engine, text: string): Promise<Parsed> {
  const rows = await engine.rows<{ tree: string }>(
    sql`select json_serialize_sql(${value(`select ${text}`)}::varchar)::varchar as tree`,
  );
  return JSON.parse(only(rows).tree, (key, member: unknown) => (key.startsWith('query_location') ? undefined : member));
}

/** The tree, as JSON, of a statement that selects this expression and has no other clause. */
async function selectOf(engine: Engine, expression: Expression): Promise<string> {
  const bare = await parseSelect(engine, '1');
  for (const { node } of bare.statements ?? []) node.select_list = [expression];
  return JSON.stringify(bare);
}
