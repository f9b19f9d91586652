import { join, literal, only, sql, type Engine, type Sql } from '#engine';
import { isNested, typeName, type DataType, type ScalarType, type Schema } from '#model';
import type { Dialect } from '#query';
import { engineType, type Table } from '#sources';
import { nanos } from '../expressions.js';
import { lookUp, type Scope } from './bind.js';
import { instantNanos } from './operand.js';
import { mapOperands, printExpression, type Expression } from './syntax.js';

/** An engine for which users' SQL is rebuilt. */
export interface Target {
  dialect: Dialect;
  refuse(what: string, remedy: string): Error;
  /** The type that `Dialect.unscaled` gives, and a constant of it. */
  wholeType: Sql;
  whole(constant: bigint): Sql;
  /** A column or a constant, such that comparing it gives DuckDB's answer. */
  comparable(value: Sql, type: ScalarType): Sql;
  /** Set where `max` passes over NaN: the aggregate that takes it for the greatest float. */
  maxFloat?(value: Sql): Sql;
  /** A `comparable` date or timestamp, so many nanoseconds after 1970. */
  moment(nanos: bigint, type: ScalarType): Sql;
}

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
 * Rebuilds for another engine a user's SQL that DuckDB has accepted. The engines' functions and casts differ, so none of the
 * user's text is sent: only comparisons of columns are rebuilt, and DuckDB works out their constants.
 */
export class ExpressionReader {
  /** The indexes of the columns that were read. */
  readonly columns = new Set<number>();
  private readonly scope: Scope;

  constructor(
    private readonly engine: Engine,
    readonly target: Target,
    { pin, columns }: Table,
    options: Omit<Scope, keyof Schema>,
  ) {
    this.scope = { uri: pin.uri, columns, ...options };
  }

  readonly refused = (what: string): Error => {
    const { kind, setting } = this.scope.usage;
    return this.target.refuse(`evaluate ${what} in "${setting}"`, REMEDIES[kind]);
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
        ? { value: this.target.comparable(column.value, column.type as ScalarType), kind: 'own' }
        : await constant(this.engine, this.target, node, type, this.refused);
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

interface Constant {
  /** To be compared with a `comparable` column. */
  value: Sql;
  /** How the user wrote it: in the column's own type, in quotes, or in another type. */
  kind: 'own' | 'text' | 'other';
}

const EXACT_NUMBER = /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL.*)$/;

/** Only a constant that a column of this type could hold, so that the target never has to choose a type for the two. */
async function constant(
  engine: Engine,
  target: Target,
  node: Expression,
  type: ScalarType,
  refused: (what: string) => Error,
): Promise<Constant> {
  if (holds(node, (part) => part.class === 'COLLATE')) throw refused('COLLATE');
  const given = await printExpression(engine, node);
  const isMoment = type.kind === 'date' || type.kind === 'timestamp';
  const isNanos = type.kind === 'timestamp' && type.unit === 'ns';
  const typed = sql`try_cast(${given} as ${type.kind === 'timestamp' && type.zoned ? sql`timestamptz` : engineType(type)})`;
  const exact = isNanos ? instantNanos(given) : isMoment ? nanos(typed, type) : typed;
  const found = await engine.rows<{
    text: string | null;
    absent: boolean;
    fits: boolean;
    from: string;
    to: string;
  }>(sql`
    select (${exact})::varchar as text, ${given} is null as absent, typeof(${given}) as "from", typeof(${typed}) as "to",
      ${isNanos ? sql`true` : sql`try(${typed} = ${given})`} as fits`);
  const { text, absent, fits, from, to } = only(found);
  const kind = from === to || from.includes('NULL') ? 'own' : from === 'VARCHAR' ? 'text' : 'other';
  // Against any other type DuckDB would convert the column, which may lose something.
  const isAkin = isMoment
    ? /^(DATE|TIMESTAMP)/.test(from)
    : ['integer', 'decimal', 'float'].includes(type.kind) && EXACT_NUMBER.test(from);
  if (absent && (kind !== 'other' || isAkin)) return { value: sql`null`, kind };
  if (!fits || text === null || (kind === 'other' && !isAkin))
    throw refused(`${given.compile().text} as ${typeName(type)}`);
  if (isMoment) return { value: target.moment(BigInt(text), type), kind };
  const spelled = literal(type.kind === 'float' ? text.replace('-nan', 'nan') : text);
  return { value: target.comparable(sql`${spelled}::${target.dialect.scalarType(type)}`, type), kind };
}

function holds(node: Expression, test: (part: Expression) => boolean): boolean {
  let found = test(node);
  mapOperands(node, (part) => ((found ||= holds(part, test)), part));
  return found;
}
