import { join, literal, only, sql, zip, type Sql } from '#engine';
import { formOf, isExactNumber, scaleOf, typeName } from '#model';
import { canonical, double } from '#query';
import { nameOf, type ExpressionReader, type Target } from './rebuild.js';
import type { Expression } from './syntax.js';

/** An exact number is held as a whole one, times 10^`scale`, so that the target's own rules for decimals lose nothing. */
interface Quantity {
  value: Sql;
  scale: number | 'double' | 'single';
}

const PLAIN: Record<string, Sql> = { sum: sql`sum`, min: sql`min`, max: sql`max` };

/** A user's aggregate, or a part of it, by DuckDB's arithmetic. */
export async function rebuiltNumber(reader: ExpressionReader, node: Expression): Promise<Quantity> {
  const { target } = reader;
  const numbers = (nodes: Expression[]): Promise<Quantity[]> =>
    Promise.all(nodes.map((one) => rebuiltNumber(reader, one)));
  const unite = (parts: Quantity[], build: (values: Sql[]) => Sql): Quantity => {
    if (parts.some(({ scale }) => scale === 'single')) throw reader.refused('arithmetic on a FLOAT');
    const most = Math.max(...parts.map(({ scale }) => Number(scale)));
    if (Number.isNaN(most)) return { value: build(parts.map((part) => doubleOf(target, part))), scale: 'double' };
    const values = parts.map(
      ({ value, scale }) => sql`(${value} * ${target.whole(10n ** BigInt(most - Number(scale)))})`,
    );
    return { value: build(values), scale: most };
  };

  if (node.column_names) {
    const { value, type } = reader.columnOf(node);
    if (type.kind === 'float') return { value, scale: type.bits === 64 ? 'double' : 'single' };
    if (isExactNumber(type))
      return { value: target.dialect.unscaled(value, type, scaleOf(type)), scale: scaleOf(type) };
    throw reader.refused(`${typeName(type)} as a number`);
  }
  if (node.literal) {
    const { kind, text } = node.literal;
    if (kind === 'NULL_LITERAL') return { value: sql`null::${target.wholeType}`, scale: 0 };
    if (!['INTEGER', 'NUMERIC'].includes(kind) || !/^-?[\d.]+$/.test(text))
      throw reader.refused(`the constant ${text}`);
    return { value: target.whole(BigInt(text.replace('.', ''))), scale: text.split('.')[1]?.length ?? 0 };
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
  const count = (of: Sql, value: Sql): Quantity => ({
    value: sql`${aggregate(of, value)}::${target.wholeType}`,
    scale: 0,
  });
  const [first, second] = given;
  if (called === 'count_star' || (called === 'count' && !first)) return count(sql`count`, sql`*`);
  if (!first) throw reader.refused(nameOf(node));
  // In DuckDB this is a sum, and so NULL where no row gives true or false.
  if (called === 'count_if') return count(sql`sum`, sql`${await reader.condition(first)}::int`);
  if (called === 'count' && first.column_names) {
    const { value, type } = reader.columnOf(first);
    return count(sql`count`, canonical(value, type, formOf(type), target.dialect));
  }
  const one = await rebuiltNumber(reader, first);
  const other = second && (await rebuiltNumber(reader, second));
  if (other) {
    if (called === '+' || called === '-')
      return unite([one, other], (values) => sql`(${join(values, called === '+' ? sql` + ` : sql` - `)})`);
    if (called === 'nullif') return unite([one, other], (values) => sql`nullif(${join(values)})`);
    if (called === '/' && one.scale !== 'single' && other.scale !== 'single') return quotient(target, one, other);
    if (called !== '*') throw reader.refused(nameOf(node));
    if (typeof one.scale === 'number' && typeof other.scale === 'number')
      return { value: sql`(${one.value} * ${other.value})`, scale: one.scale + other.scale };
    return unite([one, other], (values) => sql`(${join(values, sql` * `)})`);
  }
  const scale = called === 'sum' && one.scale === 'single' ? 'double' : one.scale;
  if (called === 'max' && typeof scale !== 'number' && target.maxFloat)
    return { value: sql`(${target.maxFloat(one.value)}${filter})`, scale };
  const plain = PLAIN[called];
  const widened = one.scale === 'single' ? sql`${one.value}::double` : one.value;
  if (plain) return { value: aggregate(plain, called === 'sum' ? widened : one.value), scale };
  if (called === 'count') return count(sql`count`, one.value);
  if (called === 'avg' || called === 'mean')
    return quotient(target, { ...one, value: aggregate(sql`sum`, widened) }, count(sql`count`, one.value));
  if (called !== '-' && called !== 'abs') throw reader.refused(nameOf(node));
  return { ...one, value: called === 'abs' ? sql`abs(${one.value})` : sql`(-${one.value})` };
}

/** As text that `Number` reads. */
export function digitsOf({ dialect }: Target, { value, scale }: Quantity): Sql {
  const digits = sql`${value}::${dialect.scalarType({ kind: 'text' })}`;
  return typeof scale === 'number' ? sql`(${digits} || ${literal(`e-${scale}`)})` : digits;
}

function doubleOf(target: Target, number: Quantity): Sql {
  return sql`${typeof number.scale === 'number' ? digitsOf(target, number) : number.value}::double`;
}

// Other engines fail on a division by zero, where DuckDB gives an infinity or NaN.
function quotient(target: Target, dividend: Quantity, divisor: Quantity): Quantity {
  const [top, bottom] = [doubleOf(target, dividend), doubleOf(target, divisor)];
  const value = sql`(case when ${bottom} = 0 then ${top} * ${double(Infinity)} else ${top} / ${bottom} end)`;
  return { value, scale: 'double' };
}
