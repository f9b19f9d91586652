import { join, literal, name, sql, type Sql } from '#engine';
import { MAX_DECIMAL_DIGITS, type DataType } from '#model';

const SIGNED = { 8: sql`tinyint`, 16: sql`smallint`, 32: sql`integer`, 64: sql`bigint`, 128: sql`hugeint` };
const UNSIGNED = { 8: sql`utinyint`, 16: sql`usmallint`, 32: sql`uinteger`, 64: sql`ubigint`, 128: sql`uhugeint` };
const PLAIN = {
  null: sql`boolean`,
  boolean: sql`boolean`,
  text: sql`varchar`,
  binary: sql`blob`,
  uuid: sql`uuid`,
  date: sql`date`,
  interval: sql`interval`,
  geometry: sql`blob`,
  variant: sql`variant`,
};

/**
 * The DuckDB type that holds a type's values without loss. A timestamp is its UTC reading whether zoned or not, and
 * a wide one is nanoseconds since 1970. A decimal past 38 digits is plain text with exactly `scale` places.
 */
export function engineType(type: DataType): Sql {
  switch (type.kind) {
    case 'integer':
      return (type.signed ? SIGNED : UNSIGNED)[type.bits];
    case 'float':
      return type.bits === 64 ? sql`double` : sql`float`;
    case 'decimal':
      if (type.precision > MAX_DECIMAL_DIGITS) return sql`varchar`;
      return sql`decimal(${literal(type.precision)}, ${literal(type.scale)})`;
    case 'time':
      return type.unit === 'ns' ? sql`time_ns` : sql`time`;
    case 'timestamp':
      if (type.wide) return sql`hugeint`;
      return type.unit === 'ns' ? sql`timestamp_ns` : sql`timestamp`;
    case 'list':
      return sql`${engineType(type.element)}[]`;
    case 'struct':
      return sql`struct(${join(type.fields.map((field, index) => sql`${fieldAt(index)} ${engineType(field.type)}`))})`;
    case 'map':
      return sql`map(${engineType(type.key)}, ${engineType(type.value)})`;
    default:
      return PLAIN[type.kind];
  }
}

export const columnAt = (index: number): Sql => name(`c${index}`);
export const fieldAt = (index: number): Sql => name(`f${index}`);
