import type { ColumnChunk, FileMetaData, SchemaElement } from 'hyparquet';
import { partsOf, type Field } from '../data-type.js';
import type { FieldStorage } from '../diff/schema-details.js';
import { schemaElements, type MarkedElement } from './parquet-schema.js';

export * from './pandas.js';

const ARROW_DURATION = 18;

/** The part of flechette's field that is read here. */
export interface ArrowField {
  name: string;
  type: {
    typeId?: number;
    /** Of a duration: 0 for seconds, up to 3 for nanoseconds. */
    unit?: number;
    timezone?: string | null;
    children?: ArrowField[];
    dictionary?: ArrowField['type'];
  };
}

/** How a file stores the `fields` that `parquetFields` gave. Only its Arrow schema knows the names of zones. */
export function storageOf(fields: Field[], arrow: ArrowField[], parents: string[]): FieldStorage[] {
  const arrowTypes = new Map(arrow.map(({ name, type }) => [name, type]));
  return fields.flatMap(({ name, type }) => {
    const path = [...parents, name];
    const element = schemaElements.get(type)!;
    const { timezone, children = [] } = arrowTypes.get(name) ?? {};
    const own: FieldStorage = {
      path,
      nullability: element.repetition_type === 'OPTIONAL' ? 'nullable' : 'required',
      ...(!element.num_children && partsOf(type).length === 0 && leafStorage(element)),
      ...(timezone && { timeZone: timezone }),
    };
    const parts = partsOf(type);
    // Arrow names a list's element and a map's key and value as it likes, and wraps the last two in a struct.
    const unnamed = type.kind === 'map' ? (children[0]?.type.children ?? []) : children;
    const named =
      type.kind === 'struct' ? children : unnamed.map((child, at) => ({ ...child, name: parts[at]?.name ?? '' }));
    return [own, ...storageOf(parts, named, path)];
  });
}

// Writers spell one logical type in an old way, a new way or both, and may leave a plain integer's out.
function leafStorage(element: SchemaElement): Pick<FieldStorage, 'physicalType' | 'logicalType'> {
  const annotation = element.logical_type?.type ?? element.converted_type ?? 'NONE';
  return {
    physicalType: element.type === 'FIXED_LEN_BYTE_ARRAY' ? `${element.type}(${element.type_length})` : element.type,
    logicalType: annotation
      .replace('UTF8', 'STRING')
      .replace(/_(MILLIS|MICROS)$/, '')
      .replace(/^(INTEGER|U?INT_\d+)$/, 'NONE'),
  };
}

/**
 * The schema with each of Arrow's durations marked. Parquet has no such type, and stores a bare count. Both schemas
 * list their leaves in the same order.
 */
export function withDurations(schema: SchemaElement[], arrow: ArrowField[]): SchemaElement[] {
  const leavesOf = ({ type }: ArrowField): ArrowField['type'][] =>
    type.children?.length ? type.children.flatMap(leavesOf) : [type.dictionary ?? type];
  const arrowLeaves = arrow.flatMap(leavesOf);
  const leaves = schema.filter((element) => element.type && !element.num_children);
  if (leaves.length !== arrowLeaves.length) return schema;
  const types = new Map(leaves.map((leaf, index) => [leaf, arrowLeaves[index]]));
  return schema.map((element): MarkedElement => {
    const { typeId, unit = 0 } = types.get(element) ?? {};
    return typeId === ARROW_DURATION && mayBeDuration(element) ? { ...element, durationDigits: 3 * unit } : element;
  });
}

export function mayBeDuration({ type, logical_type: logical, converted_type: converted }: SchemaElement): boolean {
  return type === 'INT64' && !logical && !converted;
}

/** The columns, of those that are not nested, whose statistics say that every value is NULL. */
export function blankColumns({ row_groups: groups }: FileMetaData): string[] {
  const isBlank = (chunk: ColumnChunk | undefined, rows: bigint): boolean =>
    rows === 0n || chunk?.meta_data?.statistics?.null_count === rows;
  return (groups[0]?.columns ?? []).flatMap(({ meta_data: first }, leaf) =>
    first?.path_in_schema.length === 1 && groups.every((group) => isBlank(group.columns[leaf], group.num_rows))
      ? first.path_in_schema
      : [],
  );
}

export * from './spark-calendar.js';

/** Where a top-level field lies in a flattened schema, and among a row group's chunks. */
export type FieldSpan = Record<'elements' | 'chunks', [start: number, end: number]>;

/** Of a schema that `parquetFields` has read. */
export function fieldSpans(schema: SchemaElement[]): FieldSpan[] {
  let [element, chunk] = [1, 0];
  return Array.from({ length: schema[0]?.num_children ?? 0 }, () => {
    const [firstElement, firstChunk] = [element, chunk];
    for (let open = 1; open > 0; open--) {
      const children = schema[element++]?.num_children ?? 0;
      open += children;
      if (children === 0) chunk++;
    }
    return { elements: [firstElement, element], chunks: [firstChunk, chunk] };
  });
}
