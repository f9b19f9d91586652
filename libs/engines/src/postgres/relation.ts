import { join, literal, name, sql, type Sql } from '#engine';
import { isNested, isWideDecimal, typeName, type DataType } from '#model';
import { unlessNull, type OpenTable } from '#query';
import { columnAt, type PostgresPin, type SurveyedColumn, type Table } from '#sources';
import { eachItem, POSTGRES, text } from './dialect.js';
import { notOnPostgres } from './refusal.js';

export const nameOf = ({ schema, table }: PostgresPin): Sql => sql`${name(schema)}.${name(table)}`;

/** The table with the values that its extract would have. Unless `isSpellingFixed`, the settings are the role's own. */
export function openOnPostgres(table: Table, stored: SurveyedColumn[], isSpellingFixed: boolean): OpenTable {
  const pin = table.pin as PostgresPin;
  return {
    ...table,
    relation({ columns = [...table.columns.keys()], position } = {}) {
      if (position) throw notOnPostgres(`number the rows of ${pin.uri} for the mode "position"`, 'Use a key');
      const outputs = [...new Set(columns)].map((index) => {
        const [column, type] = [stored[index], table.columns[index]?.type];
        if (!column || !type) throw new Error(`${pin.uri} has no column ${index}.`);
        return sql`${valueOf(column, type, isSpellingFixed)} as ${columnAt(index)}`;
      });
      return sql`(select ${join(outputs)} from ${nameOf(pin)} source)`;
    },
  };
}

function valueOf(column: SurveyedColumn, type: DataType, isSpellingFixed: boolean): Sql {
  const value = sql`source.${name(column.name)}`;
  const isList = type.kind === 'list';
  const leaf = isList ? type.element : type;
  if (isNested(leaf) || (isList && leaf.kind === 'interval'))
    throw notOnPostgres(`read the column "${column.name}", which is ${typeName(type)}`, 'Exclude it');
  const typed = (source: Sql): Sql => sql`${source}::${POSTGRES.scalarType(leaf)}${isList ? sql`[]` : sql``}`;
  const each = (change: (item: Sql) => Sql): Sql => (isList ? eachItem(value, change) : change(value));
  const isWholeArray = column.isArray && !isList;

  if (leaf.kind === 'text') {
    const inC = (source: Sql): Sql => sql`(${typed(sql`(${source})`)} collate "C")`;
    if (!isWholeArray && ['text', 'varchar'].includes(column.baseType ?? '')) return inC(value);
    if (!isWholeArray && column.baseType === 'numeric' && column.modifier < 0)
      return inC(each((number) => text(sql`trim_scale(${number})`)));
    if (!isSpellingFixed && !column.isSpeltAlike)
      throw notOnPostgres(`spell the column "${column.name}" under the settings that a view needs`, 'Exclude it');
    // A type's own output, which a cast to text is not. `is null` would also hold for a row of NULLs.
    return inC(sql`case when num_nulls(${value}) = 0 then format('%s', ${value}) end`);
  }
  if (leaf.kind === 'timestamp' && leaf.zoned) return each((instant) => sql`(${instant} at time zone interval '0')`);
  if (leaf.kind === 'decimal' && isWideDecimal(leaf))
    return each((number) => sql`trunc(${number} * ${literal(10n ** BigInt(leaf.scale))})`);
  return leaf.kind === 'interval' ? partsOf(value) : typed(value);
}

/** Months, days and microseconds. As intervals, a month would equal 30 days. */
function partsOf(span: Sql): Sql {
  const part = (unit: string): Sql => sql`date_part(${literal(unit)}, ${span})::int8`;
  const micros = sql`(${part('hour')} * 60 + ${part('minute')}) * 60000000 + ${part('microseconds')}`;
  return unlessNull(span, sql`array[${part('year')} * 12 + ${part('month')}, ${part('day')}, ${micros}]`);
}
