import { join, only, sql, type Engine, type Sql } from '#engine';
import { isNested, typeName, type DataType, type ScalarType, type Schema } from '#model';
import type { Table } from '#sources';
import { lookUp, type Scope } from '../duckdb/user-sql/bind.js';
import type { Expression } from '../duckdb/user-sql/syntax.js';
import { comparable, constant, holds } from './operands.js';
import { notOnSpark } from './refusal.js';

const REMEDIES = {
  condition: 'Compare columns with constants of their own types, using =, <, IN, BETWEEN, IS NULL, AND, OR and NOT',
  aggregate: 'Use count, count_if, sum, avg, min and max, with arithmetic, CASE, COALESCE and FILTER',
};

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
 * Rebuilds for Spark a user's SQL that DuckDB has accepted. The engines' functions and casts differ, so none of the
 * user's text is sent: only comparisons of columns are rebuilt, and DuckDB works out their constants.
 */
export class ExpressionReader {
  /** The indexes of the columns that were read. */
  readonly columns = new Set<number>();
  private readonly scope: Scope;

  constructor(
    private readonly engine: Engine,
    { pin, columns }: Table,
    options: Omit<Scope, keyof Schema>,
  ) {
    this.scope = { uri: pin.uri, columns, ...options };
  }

  readonly refused = (what: string): Error => {
    const { kind, setting } = this.scope.usage;
    return notOnSpark(`evaluate ${what} in "${setting}"`, REMEDIES[kind]);
  };

  columnOf(node: Expression): { value: Sql; type: DataType } {
    if (!node.column_names) throw this.refused(nameOf(node));
    const { value, type, rest, index } = lookUp(node.column_names, this.scope);
    if (rest.length > 0) throw this.refused(`"${node.column_names.join('.')}"`);
    this.columns.add(index);
    return { value, type };
  }

  /** The operands of one comparison, in one type. */
  private async operands(nodes: Expression[]): Promise<Sql[]> {
    const read = nodes.map((node) => (readsColumn(node) ? this.columnOf(node) : undefined));
    const types = read.flatMap((column) => column?.type ?? []);
    const [type] = types;
    if (!type) throw this.refused('a comparison without a column');
    if (isNested(type) || type.kind === 'binary' || types.some((other) => typeName(other) !== typeName(type))) {
      throw this.refused(`a comparison of ${types.map(typeName).join(' with ')}`);
    }
    const results = [];
    const kinds = new Set<string>();
    for (const [index, node] of nodes.entries()) {
      const column = read[index];
      const operand = column
        ? { value: comparable(column.value, column.type as ScalarType), kind: 'own' }
        : await constant(this.engine, node, type, this.refused);
      results.push(operand.value);
      kinds.add(operand.kind);
    }
    // DuckDB reads text as the type that all the operands take together, which is then not the column's.
    if (kinds.has('text') && kinds.has('other'))
      throw this.refused('quoted constants in one list with those of other types');
    return results;
  }

  async condition(node: Expression): Promise<Sql> {
    const members = (...names: string[]): Expression[] => names.map((member) => node[member] as Expression);
    const children = node['children'] as Expression[];
    const operator = OPERATORS[node.type];
    if (operator) return sql`(${join(await this.operands(members('left', 'right')), sql` ${operator} `)})`;
    switch (node.type) {
      case 'CONJUNCTION_AND':
      case 'CONJUNCTION_OR': {
        const parts = [];
        for (const child of children) parts.push(await this.condition(child));
        return sql`(${join(parts, node.type === 'CONJUNCTION_OR' ? sql` or ` : sql` and `)})`;
      }
      case 'OPERATOR_NOT':
        return sql`(not ${await this.condition(only(children))})`;
      case 'OPERATOR_IS_NULL':
        return sql`(${this.columnOf(only(children)).value} is null)`;
      case 'OPERATOR_IS_NOT_NULL':
        return sql`(${this.columnOf(only(children)).value} is not null)`;
      case 'COMPARE_IN':
      case 'COMPARE_NOT_IN': {
        const list = await this.operands(children);
        return sql`(${only(list.splice(0, 1))} ${node.type === 'COMPARE_IN' ? sql`in` : sql`not in`} (${join(list)}))`;
      }
      case 'COMPARE_BETWEEN': {
        const ends = await this.operands(members('input', 'lower', 'upper'));
        return sql`(${only(ends.splice(0, 1))} between ${join(ends, sql` and `)})`;
      }
      default: {
        const { value, type } = this.columnOf(node);
        if (type.kind !== 'boolean') throw this.refused(`${typeName(type)} as true or false`);
        return value;
      }
    }
  }
}

const readsColumn = (node: Expression): boolean => holds(node, (part) => part.column_names !== undefined);

export function nameOf(node: Expression): string {
  const called = node.qualified_name?.path.at(-1) ?? node.function_name;
  if (called === undefined) return node.type.replace(/^(OPERATOR|VALUE)_/, '');
  return called.includes('~~') ? 'LIKE' : /^\w/.test(called) ? `${called}()` : `the operator ${called}`;
}
