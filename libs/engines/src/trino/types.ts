import { join, literal, sql, type Sql } from '#engine';
import { isWideDecimal, MAX_DECIMAL_DIGITS, typeName, type Form } from '#model';
import { field } from '#query';
import { notOnTrino } from './refusal.js';

export const WHOLE_NUMBER = sql`decimal(38, 0)`;

const INTEGERS = { 8: sql`tinyint`, 16: sql`smallint`, 32: sql`integer`, 64: sql`bigint`, 128: WHOLE_NUMBER };
const PLAIN = { null: sql`boolean`, boolean: sql`boolean`, date: sql`date` };
const MIXED: Form[] = [{ kind: 'float', bits: 64 }, { kind: 'text' }];

/** The type of a canonical value. A time or a timestamp is its nanoseconds, and a UUID or bytes are text. */
export function trinoType(form: Form): Sql {
  const [item, fields] = [itemOf(form), fieldsOf(form)];
  if (item) return sql`array(${trinoType(item)})`;
  if (fields) return sql`row(${join(fields.map(trinoType))})`;
  switch (form.kind) {
    case 'integer':
      return INTEGERS[form.bits];
    case 'float':
      return form.bits === 64 ? sql`double` : sql`real`;
    case 'decimal':
      if (isWideDecimal(form)) throw notOnTrino(`hold more than ${MAX_DECIMAL_DIGITS} digits`);
      return sql`decimal(${literal(form.precision)}, ${literal(form.scale)})`;
    case 'time':
    case 'timestamp':
      return WHOLE_NUMBER;
    case 'text':
    case 'uuid':
    case 'binary':
      return sql`varchar`;
    case 'null':
    case 'boolean':
    case 'date':
      return PLAIN[form.kind];
    default:
      throw notOnTrino(`hold the type ${typeName(form as never)}`);
  }
}

/** Set where a canonical value is an ARRAY. */
function itemOf(form: Form): Form | undefined {
  if (form.kind !== 'map') return form.kind === 'list' ? form.element : undefined;
  return { kind: 'struct', fields: (['key', 'value'] as const).map((name) => ({ name, form: form[name] })) };
}

/** Set where it is a ROW. */
function fieldsOf(form: Form): Form[] | undefined {
  return form.kind === 'struct' ? form.fields.map((inner) => inner.form) : form.kind === 'mixed' ? MIXED : undefined;
}

export const row = (fields: Sql[]): Sql => sql`row(${join(fields)})`;

export function eachItem(list: Sql, change: (item: Sql) => Sql): Sql {
  return sql`transform(${list}, item -> ${change(sql`item`)})`;
}

/** A canonical value with each scalar in it changed. */
export function eachScalar(value: Sql, form: Form, change: (scalar: Sql, form: Form) => Sql): Sql {
  const [item, fields] = [itemOf(form), fieldsOf(form)];
  if (item) return eachItem(value, (one) => eachScalar(one, item, change));
  if (!fields) return change(value, form);
  return sql`if(${value} is not null, ${row(fields.map((inner, at) => eachScalar(field(value, at), inner, change)))})`;
}

const FILLERS: Partial<Record<Form['kind'], Sql>> = {
  text: sql`''`,
  uuid: sql`''`,
  binary: sql`''`,
  date: sql`date '1970-01-01'`,
};

/** A scalar, with some other value of its type in place of NULL. */
export function filled(value: Sql, form: Form): Sql {
  return sql`coalesce(${value}, ${FILLERS[form.kind] ?? sql`cast(0 as ${trinoType(form)})`})`;
}

/**
 * A value with no NULL, NaN or -0 at any depth, whose `=` and `<` are the equality and the order of a diff. Trino's `max`
 * passes over NaN, and it refuses to order an ARRAY or a ROW that holds a NULL.
 */
export function total(value: Sql, form: Form): Sql {
  const [item, fields] = [itemOf(form), fieldsOf(form)];
  const isNull = sql`${value} is null`;
  if (item) return row([isNull, sql`coalesce(${eachItem(value, (one) => total(one, item))}, array[])`]);
  if (fields) return row([isNull, ...fields.map((inner, at) => total(field(value, at), inner))]);
  if (form.kind !== 'float') return row([isNull, filled(value, form)]);
  return row([isNull, sql`coalesce(is_nan(${value}), false)`, sql`if(abs(${value}) > 0, ${value}, 0e0)`]);
}
