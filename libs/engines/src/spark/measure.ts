import { join, literal, only, sql, zip, type Sql } from '#engine';
import { formOf, isExactNumber, scaleOf, typeName } from '#model';
import { canonical, double } from '#query';
import type { Expression } from '../duckdb/user-sql/syntax.js';
import { nameOf, type ExpressionReader } from './condition.js';
import { SPARK, whole } from './dialect.js';
import { WHOLE_NUMBER } from './types.js';

/** An exact number is held as a whole one, times 10^`scale`, so that Spark's own rules for decimals lose nothing. */
interface Quantity {
  value: Sql;
  scale: number | 'double' | 'single';
}

const PLAIN: Record<string, Sql> = { sum: sql`sum`, min: sql`min`, max: sql`max` };

/** A user's aggregate, or a part of it, by DuckDB's arithmetic. */
export async function sparkNumber(reader: ExpressionReader, node: Expression): Promise<Quantity> {
  const numbers = (nodes: Expression[]): Promise<Quantity[]> =>
    Promise.all(nodes.map((one) => sparkNumber(reader, one)));
  const unite = (parts: Quantity[], build: (values: Sql[]) => Sql): Quantity => {
    if (parts.some(({ scale }) => scale === 'single')) throw reader.refused('arithmetic on a FLOAT');
    const most = Math.max(...parts.map(({ scale }) => Number(scale)));
    if (Number.isNaN(most)) return { value: build(parts.map(doubleOf)), scale: 'double' };
    const values = parts.map(({ value, scale }) => sql`(${value} * ${whole(10n ** BigInt(most - Number(scale)))})`);
    return { value: build(values), scale: most };
  };

  if (node.column_names) {
    const { value, type } = reader.columnOf(node);
    if (type.kind === 'float') return { value, scale: type.bits === 64 ? 'double' : 'single' };
    if (isExactNumber(type)) return { value: SPARK.unscaled(value, type, scaleOf(type)), scale: scaleOf(type) };
    throw reader.refused(`${typeName(type)} as a number`);
  }
  if (node.literal) {
    const { kind, text } = node.literal;
    if (kind === 'NULL_LITERAL') return { value: sql`null::${WHOLE_NUMBER}`, scale: 0 };
    if (!['INTEGER', 'NUMERIC'].includes(kind) || !/^-?[\d.]+$/.test(text))
      throw reader.refused(`the constant ${text}`);
    return { value: whole(BigInt(text.replace('.', ''))), scale: text.split('.')[1]?.length ?? 0 };
  }
  if (node.type === 'OPERATOR_COALESCE')
    return unite(await numbers(node['children'] as Expression[]), (values) => sql`coalesce(${join(values)})`);
  if (node.case_checks && node.else_expr) {
    const tests = await Promise.all(node.case_checks.map(({ when_expr: test }) => reader.condition(test)));
    const branches = (values: Sql[]): Sql[] => zip(tests, values).map(([test, one]) => sql`when ${test} then ${one}`);
    const results = await numbers([...node.case_checks.map(({ then_expr: result }) => result), node.else_expr]);
    return unite(results, (values) => sql`(case ${join(branches(values), sql` `)} else ${only(values.slice(-1))} end)`);
  }

  const called = node.function_name?.toLowerCase() ?? '';
  const given = node.arguments?.map(({ expression }) => expression) ?? [];
  const filter = node.filter ? sql` filter (where ${await reader.condition(node.filter)})` : sql``;
  const aggregate = (of: Sql, value: Sql): Sql =>
    sql`(${of}(${node['distinct'] ? sql`distinct ` : sql``}${value})${filter})`;
  const count = (of: Sql, value: Sql): Quantity => ({ value: sql`${aggregate(of, value)}::${WHOLE_NUMBER}`, scale: 0 });
  const [first, second] = given;
  if (called === 'count_star' || (called === 'count' && !first)) return count(sql`count`, sql`*`);
  if (!first) throw reader.refused(nameOf(node));
  // In DuckDB this is a sum, and so NULL where no row gives true or false.
  if (called === 'count_if') return count(sql`sum`, sql`${await reader.condition(first)}::int`);
  if (called === 'count' && first.column_names) {
    const { value, type } = reader.columnOf(first);
    return count(sql`count`, canonical(value, type, formOf(type), SPARK));
  }
  const one = await sparkNumber(reader, first);
  const other = second && (await sparkNumber(reader, second));
  if (other) {
    if (called === '+' || called === '-')
      return unite([one, other], (values) => sql`(${join(values, called === '+' ? sql` + ` : sql` - `)})`);
    if (called === 'nullif') return unite([one, other], (values) => sql`nullif(${join(values)})`);
    if (called === '/' && one.scale !== 'single' && other.scale !== 'single') return quotient(one, other);
    if (called !== '*') throw reader.refused(nameOf(node));
    if (typeof one.scale === 'number' && typeof other.scale === 'number')
      return { value: sql`(${one.value} * ${other.value})`, scale: one.scale + other.scale };
    return unite([one, other], (values) => sql`(${join(values, sql` * `)})`);
  }
  const scale = called === 'sum' && one.scale === 'single' ? 'double' : one.scale;
  const plain = PLAIN[called];
  if (plain) return { value: aggregate(plain, one.value), scale };
  if (called === 'count') return count(sql`count`, one.value);
  if (called === 'avg' || called === 'mean')
    return quotient({ ...one, value: aggregate(sql`sum`, one.value) }, count(sql`count`, one.value));
  if (called !== '-' && called !== 'abs') throw reader.refused(nameOf(node));
  return { ...one, value: called === 'abs' ? sql`abs(${one.value})` : sql`(-${one.value})` };
}

/** As text that `Number` reads. */
export function digitsOf({ value, scale }: Quantity): Sql {
  return typeof scale === 'number' ? sql`(${value}::string || ${literal(`e-${scale}`)})` : sql`${value}::string`;
}

function doubleOf(number: Quantity): Sql {
  return sql`${typeof number.scale === 'number' ? digitsOf(number) : number.value}::double`;
}

// Spark fails on a division by zero, where DuckDB gives an infinity or NaN.
function quotient(dividend: Quantity, divisor: Quantity): Quantity {
  const [top, bottom] = [doubleOf(dividend), doubleOf(divisor)];
  return { value: sql`if(${bottom} = 0, ${top} * ${double(Infinity)}, ${top} / ${bottom})`, scale: 'double' };
}
