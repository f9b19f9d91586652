import { join, sql, value, type Engine } from '#engine';
import { FRACTION_DIGITS, MAX_DECIMAL_DIGITS, typeBeside, type DataType, type Field } from '#model';
import { fromText } from './convert.js';
import { columnAt } from './engine-type.js';
import type { Column, Table } from '../table.js';

/**
 * Gives each `untyped` column the type of its namesake among `others`, if every value converts exactly and no two
 * become one. Otherwise it stays text. A table whose types are inferred has its own rules.
 */
export async function typeColumns(engine: Engine, own: Table, others: Column[]): Promise<Table> {
  if (own.typedAgainst) return own.typedAgainst(others);
  const table = withoutGuesses(own, others);
  const typed = new Map<Column, DataType>();
  for (const column of table.columns.filter(({ untyped }) => untyped)) {
    const other = others.find(({ name, untyped, blank }) => name === column.name && !untyped && !blank);
    const texts = new Set(table.files.flatMap((file) => file.partition?.get(column.name) ?? []));
    if (other && (await convertExactly(engine, [...texts], other.type))) typed.set(column, other.type);
  }
  if (typed.size === 0) return table;

  const outputs = table.columns.flatMap((column, index) => {
    const type = typed.get(column);
    return type ? sql`${fromText(columnAt(index), type)} as ${columnAt(index)}` : [];
  });
  return {
    ...table,
    columns: table.columns.map((column) => {
      const type = typed.get(column);
      return type ? { name: column.name, type } : column;
    }),
    relation: (options) => sql`(select * replace (${join(outputs)}) from ${table.relation(options)})`,
  };
}

/** Gives each column that holds only NULL the type of its namesake, so that SQL written for that type still binds. */
export function withBlanksTyped(table: Table, others: Field[]): Table {
  const blanks = new Set(table.columns.flatMap(({ name, blank }) => (blank ? name : [])));
  return withoutGuesses(
    table,
    others.filter(({ name }) => blanks.has(name)),
  );
}

/** A CSV column with no values takes its namesake's type, and so gives none. */
function withoutGuesses(table: Table, others: Column[]): Table {
  const namesakes = new Map(others.filter(({ survey }) => !survey?.empty).map((column) => [column.name, column]));
  const types = table.columns.map((column) => typeBeside(column, namesakes.get(column.name)));
  return table.columns.every(({ type }, index) => type === types[index]) ? table : (table.withTypes?.(types) ?? table);
}

async function convertExactly(engine: Engine, texts: string[], type: DataType): Promise<boolean> {
  const spelling = exactSpelling(type);
  if (!spelling || !texts.every((text) => spelling.test(text))) return false;
  const [result] = await engine.rows<{ values: number }>(sql`
    select count(distinct try(${fromText(sql`text`, type)}))::integer as values from unnest(${value(texts)}) folders(text)`);
  return result?.values === texts.length;
}

/** What a cast takes without rounding or dropping anything: DuckDB would make the integer 2 of `1.5`. */
function exactSpelling(type: DataType): RegExp | undefined {
  const fraction = (digits: number): string => `(\\.\\d{0,${digits}}0*)?`;
  switch (type.kind) {
    case 'text':
    case 'binary':
    case 'uuid':
      return /^/;
    case 'boolean':
      return /^(true|false)$/i;
    case 'integer':
      return /^-?\d+$/;
    case 'float':
      return /^-?(\d+(\.\d*)?(e[+-]?\d+)?|nan|inf|infinity)$/i;
    case 'decimal':
      return type.precision > MAX_DECIMAL_DIGITS ? undefined : new RegExp(`^-?\\d+${fraction(type.scale)}$`);
    case 'date':
      return /^\d{4}-\d\d-\d\d$/;
    case 'time':
      return new RegExp(`^\\d\\d:\\d\\d:\\d\\d${fraction(FRACTION_DIGITS[type.unit])}$`);
    case 'timestamp': {
      const time = `[ T]\\d\\d:\\d\\d:\\d\\d${fraction(FRACTION_DIGITS[type.unit])}`;
      return new RegExp(`^\\d{4}-\\d\\d-\\d\\d(${time}${type.zoned ? '(Z|[+-]\\d\\d(:?\\d\\d)?)?' : ''})?$`);
    }
    default:
      return undefined;
  }
}
