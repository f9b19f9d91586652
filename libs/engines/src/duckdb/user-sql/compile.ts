import { join, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, formatNumber, messageOf } from '#model';
import { bind, type Bound, type Scope } from './bind.js';
import { instantNanos } from './operand.js';
import { mapOperands, parseExpression, printExpression, type Expression } from './syntax.js';
import { invalidExpression } from './usage.js';
import { vet } from './vet.js';

const MAX_LENGTH = 10_000;

export interface Compiled {
  /** To be selected from `withInputs`. */
  expression: Sql;
  /** A `Table.relation` with the columns that the expression reads. */
  withInputs: (rows: Sql) => Sql;
  columns: Bound['columns'];
}

/** A user's text as SQL that can read nothing but the scope's unmasked columns. */
export async function compileExpression(engine: Engine, text: string, scope: Scope): Promise<Compiled> {
  const { usage } = scope;
  if (text.length > MAX_LENGTH) {
    const message = `"${usage.setting}" has more than ${formatNumber(MAX_LENGTH)} characters, which is the limit. Shorten it.`;
    throw new DriftlineError('limit_exceeded', message);
  }
  if (text.includes('\0')) throw invalidExpression(usage, 'holds a NUL character');
  const parsed = await parseExpression(engine, text, usage);
  await vet(engine, parsed, usage);
  const template = await parseExpression(engine, instantNanos(sql`moment`).compile().text);
  const filled = (node: Expression, moment: Expression): Expression =>
    node.column_names ? moment : mapOperands(node, (part) => filled(part, moment));
  const { expression, inputs, columns } = bind(parsed, scope, (moment) => filled(template, moment));
  return {
    expression: await printExpression(engine, expression),
    withInputs: (rows) => sql`(select ${join([sql`*`, ...inputs])} from ${rows})`,
    columns,
  };
}

/** Why DuckDB could not run a compiled expression, without the names that binding made up. */
export function reasonOf(error: unknown): string {
  const [reason = ''] = messageOf(error).split('\n');
  if (reason.includes('must appear in the GROUP BY clause')) return 'a column stands outside any aggregate';
  return reason.replace(/ when casting from source column.*/, '');
}
