import { join, literal, sql, type Sql } from '#engine';
import { MAX_DECIMAL_DIGITS, partsOf, typeName, type DataType, type Form } from '#model';
import { fieldAt } from '#sources';
import { notOnSpark } from './refusal.js';

export const WHOLE_NUMBER = sql`decimal(38, 0)`;

// 128 bits only ever unite a signed and an unsigned 64.
const SIGNED = { 8: sql`tinyint`, 16: sql`smallint`, 32: sql`int`, 64: sql`bigint`, 128: sql`decimal(20, 0)` };
const UNSIGNED = { 8: SIGNED[16], 16: SIGNED[32], 32: SIGNED[64], 64: SIGNED[128], 128: SIGNED[128] };
const PLAIN = { null: sql`boolean`, boolean: sql`boolean`, text: sql`string`, binary: sql`binary`, date: sql`date` };

/**
 * The Spark type that holds a type's values without loss. A timestamp is its UTC reading whether zoned or not, and
 * one of nanoseconds is their number since 1970. A struct's field n is `fn`.
 */
export function sparkType(type: DataType): Sql {
  switch (type.kind) {
    case 'integer':
      return (type.signed ? SIGNED : UNSIGNED)[type.bits];
    case 'float':
      return type.bits === 64 ? sql`double` : sql`float`;
    case 'decimal':
      if (type.precision > MAX_DECIMAL_DIGITS) throw notOnSpark(`hold more than ${MAX_DECIMAL_DIGITS} digits`);
      return sql`decimal(${literal(type.precision)}, ${literal(type.scale)})`;
    case 'timestamp':
      if (type.wide) return WHOLE_NUMBER;
      return type.unit === 'ns' ? sql`bigint` : sql`timestamp`;
    case 'list':
      return sql`array<${sparkType(type.element)} >`;
    case 'struct':
      return structOf(type.fields.map((field) => sparkType(field.type)));
    case 'map':
      return sql`map<${sparkType(type.key)}, ${sparkType(type.value)} >`;
    case 'null':
    case 'boolean':
    case 'text':
    case 'binary':
    case 'date':
      return PLAIN[type.kind];
    default:
      throw notOnSpark(`hold the type ${typeName(type)}`);
  }
}

/** The Spark type of a canonical value. */
export function formType(form: Form): Sql {
  switch (form.kind) {
    case 'list':
      return sql`array<${formType(form.element)} >`;
    case 'struct':
      return structOf(form.fields.map((field) => formType(field.form)));
    case 'map':
      return sql`array<${structOf([formType(form.key), formType(form.value)])} >`;
    case 'mixed':
      return structOf([sql`double`, sql`string`]);
    default:
      return sparkType(form);
  }
}

/** The first type within this one that Spark does not read from Parquet. */
export function unreadableIn(type: DataType): DataType | undefined {
  if (['time', 'uuid', 'interval', 'geometry', 'variant'].includes(type.kind)) return type;
  if (type.kind === 'float' && type.bits === 16) return type;
  if (type.kind === 'decimal' && type.precision > MAX_DECIMAL_DIGITS) return type;
  return partsOf(type)
    .map((part) => unreadableIn(part.type))
    .find(Boolean);
}

function structOf(types: Sql[]): Sql {
  return sql`struct<${join(types.map((type, index) => sql`${fieldAt(index)}: ${type}`))} >`;
}
