import { join, sql, type Engine, type Sql } from '#engine';
import { isNested, typeName, type DataType, type ScalarType } from '#model';
import { type Table } from '#sources';
import { lookUp } from '../duckdb/user-sql/bind.js';
import type { FilterOptions } from '../duckdb/user-sql/filter.js';
import { parseExpression, type Expression } from '../duckdb/user-sql/syntax.js';
import { WHERE } from '../duckdb/user-sql/usage.js';
import { comparable, constant, holds, refused } from './operands.js';

export interface Condition {
  /** Over a `sparkRelation` that has the `columns`. */
  test: Sql;
  columns: number[];
}

const OPERATORS: Record<string, Sql> = {
  COMPARE_EQUAL: sql`=`,
  COMPARE_NOTEQUAL: sql`<>`,
  COMPARE_LESSTHAN: sql`<`,
  COMPARE_LESSTHANOREQUALTO: sql`<=`,
  COMPARE_GREATERTHAN: sql`>`,
  COMPARE_GREATERTHANOREQUALTO: sql`>=`,
  COMPARE_DISTINCT_FROM: sql`is distinct from`,
  COMPARE_NOT_DISTINCT_FROM: sql`is not distinct from`,
};

/**
 * A `where` that `filterTable` has accepted, for Spark. The engines' functions and casts differ, so none of the user's
 * text is sent: only comparisons of columns are rebuilt, and DuckDB works out their constants.
 */
export async function sparkCondition(
  engine: Engine,
  table: Table,
  where: string,
  options: FilterOptions,
): Promise<Condition> {
  const scope = { uri: table.pin.uri, columns: table.columns, usage: WHERE, ...options };
  const columns = new Set<number>();

  function columnOf(node: Expression): { value: Sql; type: DataType } {
    if (!node.column_names) throw refused(nameOf(node));
    const { value, type, rest, index } = lookUp(node.column_names, scope);
    if (rest.length > 0) throw refused(`"${node.column_names.join('.')}"`);
    columns.add(index);
    return { value, type };
  }

  /** The operands of one comparison, in one type. */
  async function operands(nodes: Expression[]): Promise<Sql[]> {
    const read = nodes.map((node) => (readsColumn(node) ? columnOf(node) : undefined));
    const types = read.flatMap((column) => column?.type ?? []);
    const [type] = types;
    if (!type) throw refused('a comparison without a column');
    if (isNested(type) || type.kind === 'binary' || types.some((other) => typeName(other) !== typeName(type))) {
      throw refused(`a comparison of ${types.map(typeName).join(' with ')}`);
    }
    const results = [];
    const kinds = new Set<string>();
    for (const [index, node] of nodes.entries()) {
      const column = read[index];
      const operand = column
        ? { value: comparable(column.value, column.type as ScalarType), kind: 'own' }
        : await constant(engine, node, type);
      results.push(operand.value);
      kinds.add(operand.kind);
    }
    // DuckDB reads text as the type that all the operands take together, which is then not the column's.
    if (kinds.has('text') && kinds.has('other'))
      throw refused('quoted constants in one list with those of other types');
    return results;
  }

  async function visit(node: Expression): Promise<Sql> {
    const members = (...names: string[]): Expression[] => names.map((member) => node[member] as Expression);
    const children = node['children'] as Expression[];
    const operator = OPERATORS[node.type];
    if (operator) return sql`(${join(await operands(members('left', 'right')), sql` ${operator} `)})`;
    switch (node.type) {
      case 'CONJUNCTION_AND':
      case 'CONJUNCTION_OR': {
        const parts = [];
        for (const child of children) parts.push(await visit(child));
        return sql`(${join(parts, node.type === 'CONJUNCTION_OR' ? sql` or ` : sql` and `)})`;
      }
      case 'OPERATOR_NOT':
        return sql`(not ${await visit(children[0]!)})`;
      case 'OPERATOR_IS_NULL':
        return sql`(${columnOf(children[0]!).value} is null)`;
      case 'OPERATOR_IS_NOT_NULL':
        return sql`(${columnOf(children[0]!).value} is not null)`;
      case 'COMPARE_IN':
      case 'COMPARE_NOT_IN': {
        const [tested, ...list] = await operands(children);
        return sql`(${tested!} ${node.type === 'COMPARE_IN' ? sql`in` : sql`not in`} (${join(list)}))`;
      }
      case 'COMPARE_BETWEEN': {
        const [tested, ...ends] = await operands(members('input', 'lower', 'upper'));
        return sql`(${tested!} between ${join(ends, sql` and `)})`;
      }
      default: {
        const { value, type } = columnOf(node);
        if (type.kind !== 'boolean') throw refused(`${typeName(type)} as true or false`);
        return value;
      }
    }
  }

  const test = await visit(await parseExpression(engine, where));
  return { test, columns: [...columns] };
}

const readsColumn = (node: Expression): boolean => holds(node, (part) => part.column_names !== undefined);

function nameOf(node: Expression): string {
  const called = node.qualified_name?.path.at(-1) ?? node.function_name;
  if (called === undefined) return node.type.replace(/^(OPERATOR|VALUE)_/, '');
  return called.includes('~~') ? 'LIKE' : /^\w/.test(called) ? `${called}()` : `the operator ${called}`;
}
