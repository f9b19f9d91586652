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
  const type = logicalType(element) ?? convertedType(element) ?? PHYSICAL_TYPES[element.type ?? ''];
  // A copy, since `schemaElements` tells types apart by identity.
  if (type) return { ...type };
  const message = `${label} has the field "${element.name}", which holds no type. Write the file without it.`;
  throw new DriftlineError('unsupported_parquet', message);
}

const TEXT: DataType = { kind: 'text' };

/** The logical and converted types that take no parameter. The two kinds share a name only where they mean the same. */
const ANNOTATIONS: Partial<Record<string, DataType>> = {
  STRING: TEXT,
  UTF8: TEXT,
  ENUM: TEXT,
  JSON: TEXT,
  NULL: { kind: 'null' },
  UUID: { kind: 'uuid' },
  DATE: { kind: 'date' },
  FLOAT16: { kind: 'float', bits: 16 },
  GEOMETRY: { kind: 'geometry' },
  GEOGRAPHY: { kind: 'geometry' },
  INTERVAL: { kind: 'interval' },
  TIME_MILLIS: { kind: 'time', unit: 'ms' },
  TIME_MICROS: { kind: 'time', unit: 'us' },
  TIMESTAMP_MILLIS: { kind: 'timestamp', unit: 'ms', zoned: true },
  TIMESTAMP_MICROS: { kind: 'timestamp', unit: 'us', zoned: true },
};

const PHYSICAL_TYPES: Partial<Record<string, DataType>> = {
  BOOLEAN: { kind: 'boolean' },
  INT32: { kind: 'integer', bits: 32, signed: true },
  INT64: { kind: 'integer', bits: 64, signed: true },
  FLOAT: { kind: 'float', bits: 32 },
  DOUBLE: { kind: 'float', bits: 64 },
  BYTE_ARRAY: { kind: 'binary' },
  FIXED_LEN_BYTE_ARRAY: { kind: 'binary' },
};

function logicalType({ logical_type: logical }: SchemaElement): DataType | undefined {
  switch (logical?.type) {
    case 'DECIMAL':
      return { kind: 'decimal', precision: logical.precision, scale: logical.scale };
    case 'INTEGER':
      return { kind: 'integer', bits: logical.bitWidth as 8 | 16 | 32 | 64, signed: logical.isSigned };
    case 'TIME':
      return { kind: 'time', unit: UNITS[logical.unit] };
    case 'TIMESTAMP':
      return { kind: 'timestamp', unit: UNITS[logical.unit], zoned: logical.isAdjustedToUTC };
    default:
      // The format only reserves a logical INTERVAL.
      return logical && logical.type !== 'INTERVAL' ? ANNOTATIONS[logical.type] : undefined;
  }
}

function convertedType({ converted_type: converted, precision = 0, scale = 0 }: SchemaElement): DataType | undefined {
  const integer = /^(U?)INT_(\d+)$/.exec(converted ?? '');
  if (integer) return { kind: 'integer', bits: Number(integer[2]) as 8 | 16 | 32 | 64, signed: !integer[1] };
  return converted === 'DECIMAL' ? { kind: 'decimal', precision, scale } : ANNOTATIONS[converted ?? ''];
}
