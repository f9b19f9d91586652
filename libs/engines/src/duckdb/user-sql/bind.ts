import { name, sql, type Sql } from '#engine';
import { requireColumns, type DataType, type Schema } from '#model';
import { field, type FilterOptions } from '#query';
import { columnAt } from '#sources';
import { nanos } from '../expressions.js';
import { operand } from './operand.js';
import { mapOperands, type Expression } from './syntax.js';
import { maskedInExpression, type Usage } from './usage.js';

export interface Scope extends Schema, FilterOptions {
  usage: Usage;
}

export interface Bound {
  /** It refers only to `inputs`. */
  expression: Expression;
  /** A select list over `Table.relation`. */
  inputs: Sql[];
  /** The index of the column behind each name in the expression, in order. */
  columns: number[];
}

interface Reference {
  /** Of the table's column. */
  index: number;
  value: Sql;
  type: DataType;
  /** The rest of a dotted name, past the last struct. */
  rest: string[];
}

/** Finds each name of a vetted expression by its exact spelling. `asNanos` wraps an operand in `instantNanos`. */
export function bind(root: Expression, scope: Scope, asNanos: (operand: Expression) => Expression): Bound {
  const inputs = new Map<string, { alias: string; value: Sql }>();
  const columns: number[] = [];

  function input(node: Expression, value: Sql, { index, rest }: Reference): Expression {
    columns.push(index);
    const { text } = value.compile();
    const { alias } = inputs.get(text) ?? { alias: `input${inputs.size}` };
    inputs.set(text, { alias, value });
    return { ...node, column_names: [alias, ...rest] };
  }

  function visit(node: Expression, locals: string[]): Expression {
    const referenceOf = ({ column_names: path }: Expression): Reference | undefined =>
      path && !locals.some((local) => local === path[0]) ? lookUp(path, scope) : undefined;
    if (node.column_names) {
      const found = referenceOf(node);
      if (found) return input(node, operand(found.value, found.type, scope.usage), found);
      // The prefix keeps a lambda's variable from being taken for a column of the relation.
      return { ...node, column_names: node.column_names.with(0, `local ${node.column_names[0]}`) };
    }
    if (node.syntax_type === 'LAMBDA_KEYWORD') {
      const inner = [...locals, ...namesIn(node['lhs'] as Expression)];
      return mapOperands(node, (part) => visit(part, inner));
    }
    const types = isComparison(node) ? operandsOf(node).map((part) => referenceOf(part)?.type) : [];
    if (!types.some((type) => type?.kind === 'timestamp' && type.unit === 'ns')) {
      return mapOperands(node, (part) => visit(part, locals));
    }
    // DuckDB would drop a constant's offset or last digits here, or fail on a year past 2262.
    return mapOperands(node, (part) => {
      const found = referenceOf(part);
      if (found?.type.kind !== 'timestamp') return asNanos(visit(part, locals));
      return input(part, nanos(found.value, found.type), found);
    });
  }

  const expression = visit(root, []);
  return {
    expression,
    columns,
    inputs: [...inputs.values()].map(({ alias, value }) => sql`${value} as ${name(alias)}`),
  };
}

export function lookUp([given = '', ...path]: string[], scope: Scope): Reference {
  const wanted = scope.resolve?.(given) ?? given;
  requireColumns(scope.usage.setting, [wanted], [scope]);
  if (scope.mask?.includes(wanted)) throw maskedInExpression(scope.usage, given);
  const index = scope.columns.findIndex((column) => column.name === wanted);
  let found: Reference = { index, value: columnAt(index), type: scope.columns[index]!.type, rest: path };
  while (found.type.kind === 'struct' && found.rest.length > 0) {
    const { fields } = found.type;
    const [step, ...rest] = found.rest;
    const at = fields.findIndex((inner) => inner.name === step);
    requireColumns(scope.usage.setting, [step!], [{ uri: `"${given}" in ${scope.uri}`, columns: fields }]);
    found = { index, value: field(found.value, at), type: fields[at]!.type, rest };
  }
  return found;
}

function isComparison({ type }: Expression): boolean {
  return type.startsWith('COMPARE_');
}

function operandsOf(node: Expression): Expression[] {
  const operands: Expression[] = [];
  mapOperands(node, (part) => (operands.push(part), part));
  return operands;
}

function namesIn(node: Expression): string[] {
  return node.column_names ?? operandsOf(node).flatMap(namesIn);
}
