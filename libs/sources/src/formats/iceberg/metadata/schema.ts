import { z } from 'zod';
import { MAX_DECIMAL_DIGITS, requireWithinLimit, type DataType, type Field } from '#model';
import type { Column } from '../../../table.js';
import { corruptObject, unsupportedFeature } from './errors.js';
import type { IcebergTable } from './table-files.js';

/** A column, a struct's field, a list's element, or a map's key or value. */
export interface IcebergField extends Field {
  id: number;
  /** The same field under the names by which data files know it and its own fields. */
  stored: Field;
  parts: IcebergField[];
  /** Its value in files that were written before it was added, as JSON. */
  initial: unknown;
}

/** The name on which a schema's field and a data file's field meet. */
export const storedName = (id: number | undefined, name = ''): string => (id === undefined ? `.${name}` : `ID${id}`);

const WrittenField = z.object({
  id: z.int(),
  name: z.string(),
  type: z.unknown(),
  'initial-default': z.unknown().optional(),
});
const NestedType = z.discriminatedUnion('type', [
  z.object({ type: z.literal('struct'), fields: z.array(z.unknown()) }),
  z.object({ type: z.literal('list'), 'element-id': z.int(), element: z.unknown() }),
  z.object({ type: z.literal('map'), 'key-id': z.int(), key: z.unknown(), 'value-id': z.int(), value: z.unknown() }),
]);

const variantOf = (nameOf: (name: string) => string): DataType => ({
  kind: 'struct',
  fields: ['metadata', 'value'].map((name) => ({ name: nameOf(name), type: { kind: 'binary' } })),
});

const PRIMITIVES = new Map<string, DataType>([
  ['unknown', { kind: 'null' }],
  ['boolean', { kind: 'boolean' }],
  ['int', { kind: 'integer', bits: 32, signed: true }],
  ['long', { kind: 'integer', bits: 64, signed: true }],
  ['float', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['date', { kind: 'date' }],
  ['time', { kind: 'time', unit: 'us' }],
  ['timestamp', { kind: 'timestamp', unit: 'us', zoned: false }],
  ['timestamptz', { kind: 'timestamp', unit: 'us', zoned: true }],
  ['timestamp_ns', { kind: 'timestamp', unit: 'ns', zoned: false }],
  ['timestamptz_ns', { kind: 'timestamp', unit: 'ns', zoned: true }],
  ['string', { kind: 'text' }],
  ['uuid', { kind: 'uuid' }],
  ['fixed', { kind: 'binary' }],
  ['binary', { kind: 'binary' }],
  ['geometry', { kind: 'geometry' }],
  ['geography', { kind: 'geometry' }],
  ['variant', variantOf((name) => name)],
]);

/** The columns of one of the table's schemas. */
export function schemaOf({ uri, metadata, metadataLocation }: IcebergTable, schemaId: number): IcebergField[] {
  const damaged = (reason: string): Error => corruptObject(metadataLocation, `its schema ${schemaId} ${reason}`);
  const ids = new Set<number>();

  function fieldsOf(written: unknown[], depth: number): IcebergField[] {
    if (written.length === 0) throw unsupportedFeature(uri, 'a schema or a struct with no fields');
    const fields = written.map((json) => fieldOf(json, depth));
    if (new Set(fields.map(({ name }) => name)).size < fields.length) throw damaged('has a name twice');
    return fields;
  }

  function fieldOf(json: unknown, depth: number): IcebergField {
    requireWithinLimit(uri, 'levels of nesting', depth);
    const { data: written } = WrittenField.safeParse(json);
    if (!written) throw damaged('has a field that is not valid');
    const { id, name } = written;
    if (ids.has(id)) throw damaged(`has the field id ${id} twice`);
    ids.add(id);
    const field = (type: DataType, stored: DataType, parts: IcebergField[] = []): IcebergField => {
      const initial = written['initial-default'] ?? null;
      return { id, name, type, stored: { name: storedName(id), type: stored }, parts, initial };
    };
    if (typeof written.type === 'string') {
      const type = primitive(uri, written.type);
      return field(type, type.kind === 'struct' ? variantOf((part) => storedName(undefined, part)) : type);
    }
    const { data: type } = NestedType.safeParse(written.type);
    if (!type) throw damaged(`has a type for "${name}" that is not valid`);
    const parts = fieldsOf(partsIn(type), depth + 1);
    const nested = (fields: Field[]): DataType => {
      if (type.type === 'list') return { kind: 'list', element: fields[0]!.type };
      if (type.type === 'map') return { kind: 'map', key: fields[0]!.type, value: fields[1]!.type };
      return { kind: 'struct', fields: fields.map((one) => ({ name: one.name, type: one.type })) };
    };
    return field(nested(parts), nested(parts.map(({ stored }) => stored)), parts);
  }

  const written = metadata.schemas.get(schemaId);
  if (!written) throw damaged('is missing');
  return fieldsOf(written, 0);
}

/** A column as tables and summaries give it, with the id that tells a rename. */
export function columnOf({ metadata }: IcebergTable, { name, type, stored }: IcebergField): Column {
  return { name, type, id: `${metadata.tableId} ${stored.name}`, idType: stored.type };
}

/** The way from a column down to the field with this id, or undefined. */
export function pathTo(fields: IcebergField[], id: number): IcebergField[] | undefined {
  for (const field of fields) {
    const rest = field.id === id ? [] : pathTo(field.parts, id);
    if (rest) return [field, ...rest];
  }
  return undefined;
}

/** As `pathTo`, in the last schema that had the field. Types only widen, so that one holds all of its values. */
export function lastPathTo(table: IcebergTable, id: number): IcebergField[] | undefined {
  for (const schemaId of [...table.metadata.schemas.keys()].sort((a, b) => b - a)) {
    const path = pathTo(schemaOf(table, schemaId), id);
    if (path) return path;
  }
  return undefined;
}

function partsIn(type: z.infer<typeof NestedType>): unknown[] {
  if (type.type === 'struct') return type.fields;
  if (type.type === 'list') return [{ id: type['element-id'], name: 'element', type: type.element }];
  return (['key', 'value'] as const).map((name) => ({ id: type[`${name}-id`], name, type: type[name] }));
}

function primitive(uri: string, written: string): DataType {
  const name = written.toLowerCase();
  const [, precision = NaN, scale = NaN] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name)?.map(Number) ?? [];
  if (precision >= 1 && precision <= MAX_DECIMAL_DIGITS && scale <= precision)
    return { kind: 'decimal', precision, scale };
  const type = PRIMITIVES.get(/^(fixed(?=\[)|geometry(?=\()|geography(?=\())/.exec(name)?.[0] ?? name);
  if (!type) throw unsupportedFeature(uri, `the type "${written}"`);
  return type;
}
