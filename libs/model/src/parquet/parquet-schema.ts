import type { SchemaElement } from 'hyparquet';
import type { DataType, Field } from '../data-type.js';
import { DriftlineError } from '../error.js';
import { requireWithinLimit } from '../limits.js';
import { corruptFile } from './faults.js';

export interface SchemaReading {
  /** The name by which a column or struct field is found. */
  nameOf(element: SchemaElement): string;
  /** What an INT96 is taken to be. */
  int96: DataType;
  /** Reads a VARIANT as the struct that it is stored in. */
  variantAsStruct?: boolean;
  /** Reads a count that is marked as a duration as one. */
  durations?: boolean;
}

export interface MarkedElement extends SchemaElement {
  /** Set for a duration: how many digits of a second its unit holds. */
  durationDigits?: number;
}

export const AS_WRITTEN: SchemaReading = {
  nameOf: (element) => element.name,
  int96: { kind: 'timestamp', unit: 'ns', zoned: false, wide: true },
  durations: true,
};

/** Repeated groups of one field, for which DuckDB 2.0.0 gives the field alone and no struct. */
export const unwrappedStructs = new WeakSet<DataType>();

/** The schema element that each type from `parquetFields` was read from. */
export const schemaElements = new WeakMap<DataType, SchemaElement>();

interface Node {
  element: MarkedElement;
  children: Node[];
}

const UNITS = { MILLIS: 'ms', MICROS: 'us', NANOS: 'ns' } as const;

/** A footer's columns, after parquet-format's LogicalTypes.md and its rules for older lists and maps. */
export function parquetFields(schema: SchemaElement[], label: string, reading: SchemaReading): Field[] {
  let next = 0;
  function readNode(depth: number): Node {
    // A list or a map takes two levels of the schema.
    requireWithinLimit(label, 'levels of nesting', (depth - 1) / 2);
    const element = schema[next++];
    if (!element) throw corruptFile(label, 'its schema is cut short');
    return { element, children: Array.from({ length: element.num_children ?? 0 }, () => readNode(depth + 1)) };
  }

  function fieldsOf({ children }: Node): Field[] {
    const seen = new Set<string>();
    return children.map((child) => {
      const name = reading.nameOf(child.element);
      if (seen.has(name)) {
        const message = `${label} has two columns or fields named "${child.element.name}". Rename one of them.`;
        throw new DriftlineError('duplicate_column', message);
      }
      seen.add(name);
      return { name, type: typeOf(child) };
    });
  }

  function typeOf(node: Node): DataType {
    const type = readFrom(node, singleTypeOf(node));
    return node.element.repetition_type === 'REPEATED' ? readFrom(node, { kind: 'list', element: type }) : type;
  }

  function singleTypeOf(node: Node): DataType {
    const [repeated] = node.children;
    const { durationDigits: scale } = node.element;
    if (reading.durations && scale !== undefined) return { kind: 'decimal', precision: 19, scale, duration: true };
    if (!repeated) return node.element.type === 'INT96' ? { ...reading.int96 } : scalarType(node.element, label);
    const annotation = node.element.logical_type?.type ?? node.element.converted_type;
    if (annotation === 'VARIANT' && !reading.variantAsStruct) return { kind: 'variant' };
    if (node.children.length === 1 && repeated.element.repetition_type === 'REPEATED') {
      const [first, second] = repeated.children;
      if (annotation === 'LIST') {
        const isWrapper = first && !second && !['array', `${node.element.name}_tuple`].includes(repeated.element.name);
        return { kind: 'list', element: isWrapper ? typeOf(first) : readFrom(repeated, singleTypeOf(repeated)) };
      }
      if (first && (annotation === 'MAP' || annotation === 'MAP_KEY_VALUE')) {
        if (!second) return { kind: 'list', element: typeOf(first) };
        return { kind: 'map', key: typeOf(first), value: typeOf(second) };
      }
    }
    const struct: DataType = { kind: 'struct', fields: fieldsOf(node) };
    if (node.children.length === 1 && node.element.repetition_type === 'REPEATED') unwrappedStructs.add(struct);
    return struct;
  }

  return fieldsOf(readNode(0));
}

function readFrom({ element }: Node, type: DataType): DataType {
  schemaElements.set(type, element);
  return type;
}

function scalarType(element: SchemaElement, label: string): DataType {
  const type = logicalType(element) ?? convertedType(element) ?? physicalType(element);
  if (type) return type;
  const message = `${label} has the field "${element.name}", which holds no type. Write the file without it.`;
  throw new DriftlineError('unsupported_parquet', message);
}

function logicalType({ logical_type: logical }: SchemaElement): DataType | undefined {
  switch (logical?.type) {
    case 'STRING':
    case 'ENUM':
    case 'JSON':
      return { kind: 'text' };
    case 'NULL':
      return { kind: 'null' };
    case 'UUID':
      return { kind: 'uuid' };
    case 'DATE':
      return { kind: 'date' };
    case 'FLOAT16':
      return { kind: 'float', bits: 16 };
    case 'GEOMETRY':
    case 'GEOGRAPHY':
      return { kind: 'geometry' };
    case 'DECIMAL':
      return { kind: 'decimal', precision: logical.precision, scale: logical.scale };
    case 'INTEGER':
      return { kind: 'integer', bits: logical.bitWidth as 8 | 16 | 32 | 64, signed: logical.isSigned };
    case 'TIME':
      return { kind: 'time', unit: UNITS[logical.unit] };
    case 'TIMESTAMP':
      return { kind: 'timestamp', unit: UNITS[logical.unit], zoned: logical.isAdjustedToUTC };
    default:
      return undefined;
  }
}

function convertedType({ converted_type: converted, precision = 0, scale = 0 }: SchemaElement): DataType | undefined {
  const integer = /^(U?)INT_(\d+)$/.exec(converted ?? '');
  if (integer) return { kind: 'integer', bits: Number(integer[2]) as 8 | 16 | 32 | 64, signed: !integer[1] };
  switch (converted) {
    case 'UTF8':
    case 'ENUM':
    case 'JSON':
      return { kind: 'text' };
    case 'DATE':
      return { kind: 'date' };
    case 'INTERVAL':
      return { kind: 'interval' };
    case 'DECIMAL':
      return { kind: 'decimal', precision, scale };
    case 'TIME_MILLIS':
    case 'TIME_MICROS':
      return { kind: 'time', unit: converted === 'TIME_MILLIS' ? 'ms' : 'us' };
    case 'TIMESTAMP_MILLIS':
    case 'TIMESTAMP_MICROS':
      return { kind: 'timestamp', unit: converted === 'TIMESTAMP_MILLIS' ? 'ms' : 'us', zoned: true };
    default:
      return undefined;
  }
}

function physicalType({ type }: SchemaElement): DataType | undefined {
  switch (type) {
    case 'BOOLEAN':
      return { kind: 'boolean' };
    case 'INT32':
    case 'INT64':
      return { kind: 'integer', bits: type === 'INT32' ? 32 : 64, signed: true };
    case 'FLOAT':
    case 'DOUBLE':
      return { kind: 'float', bits: type === 'FLOAT' ? 32 : 64 };
    case 'BYTE_ARRAY':
    case 'FIXED_LEN_BYTE_ARRAY':
      return { kind: 'binary' };
    default:
      return undefined;
  }
}
