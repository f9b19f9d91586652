import { z } from 'zod';
import { MAX_DECIMAL_DIGITS, partsOf, requireWithinLimit, type DataType, type Field } from '#model';
import type { LoggedColumn } from '../../../versions.js';
import type { Metadata } from './actions.js';
import { corruptObject, unsupportedFeature } from './errors.js';
import { LOG_FOLDER } from './log-segment.js';
import type { ColumnMapping } from './protocol.js';

const SchemaField = z.object({
  name: z.string(),
  type: z.unknown(),
  metadata: z
    .object({ 'delta.columnMapping.id': z.int(), 'delta.columnMapping.physicalName': z.string() })
    .partial()
    .nullish(),
});
type SchemaField = z.infer<typeof SchemaField>;

type NameOf = (field: SchemaField) => string;

const Struct = z.object({ type: z.literal('struct'), fields: z.array(SchemaField) });
const SchemaType = z.union([
  z.string(),
  Struct,
  z.object({ type: z.literal('array'), elementType: z.unknown() }),
  z.object({ type: z.literal('map'), keyType: z.unknown(), valueType: z.unknown() }),
  z.object({ type: z.literal('udt'), sqlType: z.unknown() }),
]);

const PRIMITIVES = new Map<string, DataType>([
  ['void', { kind: 'null' }],
  ['boolean', { kind: 'boolean' }],
  ['byte', { kind: 'integer', bits: 8, signed: true }],
  ['short', { kind: 'integer', bits: 16, signed: true }],
  ['integer', { kind: 'integer', bits: 32, signed: true }],
  ['long', { kind: 'integer', bits: 64, signed: true }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['decimal', { kind: 'decimal', precision: 10, scale: 0 }],
  ['string', { kind: 'text' }],
  ['binary', { kind: 'binary' }],
  ['date', { kind: 'date' }],
  ['timestamp', { kind: 'timestamp', unit: 'us', zoned: true }],
  ['timestamp_ntz', { kind: 'timestamp', unit: 'us', zoned: false }],
  ['variant', { kind: 'struct', fields: ['metadata', 'value'].map((name) => ({ name, type: { kind: 'binary' } })) }],
]);

/** The name on which a schema's field and a data file's field meet. Delta's names ignore case. */
export function storedName(mapping: ColumnMapping, physicalName: string, id: number | undefined): string {
  // The upper case keeps an id apart from every name.
  return mapping === 'id' && id !== undefined ? `ID${id}` : physicalName.toLowerCase();
}

export function deltaColumns(uri: string, metadata: Metadata, mapping: ColumnMapping): LoggedColumn[] {
  const damaged = (reason: string, cause?: unknown): Error => corruptObject(`${uri}/${LOG_FOLDER}`, reason, cause);

  function physicalName(field: SchemaField): string {
    const name = mapping === 'none' ? field.name : field.metadata?.['delta.columnMapping.physicalName'];
    if (name === undefined) throw damaged(`the mapped column "${field.name}" has no physical name`);
    return name;
  }
  function storedNameOf(field: SchemaField): string {
    const id = field.metadata?.['delta.columnMapping.id'];
    if (mapping === 'id' && id === undefined) throw damaged(`the mapped column "${field.name}" has no id`);
    return storedName(mapping, physicalName(field), id);
  }

  function fieldsOf(fields: SchemaField[], nameOf: NameOf, depth: number): Field[] {
    const names = new Set<string>();
    return fields.map((field) => {
      const name = nameOf(field);
      if (names.has(name)) throw damaged(`its schema has the name or id of "${field.name}" twice`);
      names.add(name);
      return { name, type: typeOf(field.type, nameOf, depth) };
    });
  }

  function typeOf(json: unknown, nameOf: NameOf, depth: number): DataType {
    requireWithinLimit(uri, 'levels of nesting', depth);
    const inner = (part: unknown): DataType => typeOf(part, nameOf, depth + 1);
    const { data: type } = SchemaType.safeParse(json);
    if (typeof type === 'string') return primitive(uri, type);
    switch (type?.type) {
      case 'struct':
        if (type.fields.length === 0) throw unsupportedFeature(uri, 'a struct with no fields');
        return { kind: 'struct', fields: fieldsOf(type.fields, nameOf, depth + 1) };
      case 'array':
        return { kind: 'list', element: inner(type.elementType) };
      case 'map':
        return { kind: 'map', key: inner(type.keyType), value: inner(type.valueType) };
      case 'udt':
        return inner(type.sqlType);
      default:
        throw damaged('its schema has a type that is not valid');
    }
  }

  let fields: SchemaField[];
  try {
    ({ fields } = Struct.parse(JSON.parse(metadata.schemaString ?? '')));
  } catch (cause) {
    throw damaged('its schema is not valid', cause);
  }
  if (fields.length === 0) throw unsupportedFeature(uri, 'a schema with no columns');
  const [logical, stored] = [fieldsOf(fields, ({ name }) => name, 0), fieldsOf(fields, storedNameOf, 0)];
  const columns = logical.map((column, at): LoggedColumn => ({ ...column, stored: stored[at]! }));
  for (const name of metadata.partitionColumns ?? []) {
    const at = columns.findIndex((column) => column.name.toLowerCase() === name.toLowerCase());
    const [column, field] = [columns[at], fields[at]];
    if (!column || !field) throw damaged(`its schema lacks the partition column "${name}"`);
    if (partsOf(column.type).length > 0) throw unsupportedFeature(uri, `the nested partition column "${name}"`);
    column.partitionKey = physicalName(field).toLowerCase();
  }
  return columns;
}

function primitive(uri: string, name: string): DataType {
  const [, precision = NaN, scale = NaN] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name)?.map(Number) ?? [];
  if (precision >= 1 && precision <= MAX_DECIMAL_DIGITS && scale <= precision)
    return { kind: 'decimal', precision, scale };
  const type = PRIMITIVES.get(name.replace(/^(var)?char\(\d+\)$/, 'string'));
  if (!type) throw unsupportedFeature(uri, `the type "${name}"`);
  return type;
}
