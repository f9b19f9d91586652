import { literal, sql, type Sql } from '#engine';
import { isDuration, isNested, mapLeaves, partsOf, schemaElements, typeName, type DataType, type Field } from '#model';
import { field, unlessNull } from '#query';
import { SPARK } from './dialect.js';
import { notOnSpark } from './refusal.js';
import { sparkText } from './statements.js';
import { sparkType } from './types.js';

/** The schema with which Spark reads these fields of a Parquet file. It is JSON, so their names need no quoting. */
export function readSchema(fields: Field[]): object {
  return {
    type: 'struct',
    fields: fields.map(({ type }) => ({
      name: schemaElements.get(type)!.name,
      type: readType(type),
      nullable: true,
      metadata: {},
    })),
  };
}

export function holdsInt96(type: DataType): boolean {
  return isNested(type)
    ? partsOf(type).some((part) => holdsInt96(part.type))
    : schemaElements.get(type)?.type === 'INT96';
}

/** A value that was read with `readSchema`, as the `sparkType` of the table's type. Fields that the file lacks are NULL. */
export function fromStored(value: Sql, stored: DataType, to: DataType): Sql {
  return convert(sql`${value}::${sparkType(asCounts(stored))}`, asRead(stored), to);
}

/** A partition value as the `sparkType` of `type`. A timestamp with no offset is UTC. */
export function fromText(text: Sql, type: DataType): Sql {
  if (type.kind !== 'timestamp' || type.unit !== 'ns') return sql`${text}::${sparkType(type)}`;
  const lastDigits = sql`rpad(regexp_extract(${text}, '[.][0-9]{6}([0-9]{1,3})', 1), 3, '0')::int`;
  return sql`(${SPARK.nanos(sql`${text}::timestamp`, MICROS)} + ${lastDigits})::${sparkType(type)}`;
}

const MICROS = { kind: 'timestamp', unit: 'us', zoned: true } as const;
const JSON_NAMES: Record<string, string> = { tinyint: 'byte', smallint: 'short', int: 'integer', bigint: 'long' };

function readType(type: DataType): unknown {
  if (type.kind === 'struct') return readSchema(type.fields);
  if (type.kind === 'list') return { type: 'array', elementType: readType(type.element), containsNull: true };
  if (type.kind === 'map') {
    return { type: 'map', keyType: readType(type.key), valueType: readType(type.value), valueContainsNull: true };
  }
  if (type.kind === 'null') return 'integer';
  const read = asCounts(type);
  if (read.kind === 'timestamp' && read.unit !== 'ns' && !read.zoned) return 'timestamp_ntz';
  const text = sparkText(sparkType(read));
  return JSON_NAMES[text] ?? text;
}

/** Spark reads an INT96 as microseconds. */
function asRead(type: DataType): DataType {
  return mapLeaves(type, (leaf) => (holdsInt96(leaf) ? MICROS : leaf));
}

/** Spark also reads a duration as a count of its unit. */
function asCounts(type: DataType): DataType {
  return mapLeaves(asRead(type), (leaf) => (isDuration(leaf) ? { kind: 'integer', bits: 64, signed: true } : leaf));
}

const holdsDuration = (type: DataType): boolean =>
  isDuration(type) || partsOf(type).some((part) => holdsDuration(part.type));

function convert(value: Sql, from: DataType, to: DataType): Sql {
  if (JSON.stringify(from) === JSON.stringify(to) && !holdsDuration(from)) return value;
  if (from.kind === 'decimal' && from.duration) {
    const unit = sql`${literal((10 ** -from.scale).toFixed(from.scale))}::decimal(10, ${literal(from.scale)})`;
    return sql`(${value}::decimal(19, 0) * ${unit})::${sparkType(to)}`;
  }
  if (from.kind === 'null') return sql`null::${sparkType(to)}`;
  if (from.kind === 'list' && to.kind === 'list') {
    return SPARK.eachItem(value, (item) => convert(item, from.element, to.element));
  }
  if (from.kind === 'map' && to.kind === 'map') {
    const entries = SPARK.eachItem(sql`map_entries(${value})`, (entry) =>
      SPARK.struct([
        convert(sql`${entry}['key']`, from.key, to.key),
        convert(sql`${entry}['value']`, from.value, to.value),
      ]),
    );
    return sql`map_from_entries(${entries})`;
  }
  if (from.kind === 'struct' && to.kind === 'struct') {
    const fields = to.fields.map(({ name, type }) => {
      const at = from.fields.findIndex((candidate) => candidate.name === name);
      return convert(field(value, at), from.fields[at]?.type ?? { kind: 'null' }, type);
    });
    return unlessNull(value, SPARK.struct(fields));
  }
  if (to.kind === 'timestamp' && to.wide && !isNested(from)) return SPARK.nanos(value, from);
  if (from.kind === 'timestamp' && to.kind === 'timestamp' && from.unit === 'ns' && to.unit !== 'ns') {
    throw notOnSpark(`read a file's ${typeName(from)} as its Delta table's ${typeName(to)}`);
  }
  return sql`${value}::${sparkType(to)}`;
}
