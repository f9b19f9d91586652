import { z } from 'zod';
import { join, literal, only, sql, type Sql } from '#engine';
import type { DataType, ScalarType } from '#model';

/** A type as the protocol gives it. */
export interface Signature {
  rawType: string;
  arguments: (
    | { kind: 'LONG'; value: number }
    | { kind: 'TYPE'; value: Signature }
    | { kind: 'NAMED_TYPE'; value: { fieldName?: { name: string } | null; typeSignature: Signature } }
  )[];
}

/** An array has one type within it, a map two, and a row at least one. */
export const Signature: z.ZodType<Signature> = z.lazy(() =>
  z
    .object({
      rawType: z.string(),
      arguments: z.array(
        z.discriminatedUnion('kind', [
          z.object({ kind: z.literal('LONG'), value: z.int() }),
          z.object({ kind: z.literal('TYPE'), value: Signature }),
          z.object({
            kind: z.literal('NAMED_TYPE'),
            value: z.object({ fieldName: z.object({ name: z.string() }).nullish(), typeSignature: Signature }),
          }),
        ]),
      ),
    })
    .refine((type) => {
      const { length } = partsIn(type);
      return type.rawType === 'array'
        ? length === 1
        : type.rawType === 'map'
          ? length === 2
          : type.rawType !== 'row' || length > 0;
    }),
);

/** A value in a query for Trino. */
export interface Typed {
  value: Sql;
  type: DataType;
}

const PLAIN = new Map<string, ScalarType>([
  ['boolean', { kind: 'boolean' }],
  ['tinyint', { kind: 'integer', bits: 8, signed: true }],
  ['smallint', { kind: 'integer', bits: 16, signed: true }],
  ['integer', { kind: 'integer', bits: 32, signed: true }],
  ['bigint', { kind: 'integer', bits: 64, signed: true }],
  ['real', { kind: 'float', bits: 32 }],
  ['double', { kind: 'float', bits: 64 }],
  ['date', { kind: 'date' }],
]);

/** The types within an array, a map or a row. */
export function partsIn(type: Signature): { name: string; type: Signature }[] {
  return type.arguments.flatMap(({ kind, value }, at) => {
    if (kind === 'LONG') return [];
    if (kind === 'TYPE') return { name: `field${at}`, type: value };
    return { name: value.fieldName?.name ?? `field${at}`, type: value.typeSignature };
  });
}

/**
 * A value in the shape that queries work on, whatever the session's zone. A time or a timestamp is a DECIMAL(38, 0) of
 * nanoseconds, bytes are hexadecimal, a row's fields have no names, -0 is 0, and a type that Driftline lacks is text. So
 * equal values have equal JSON. `finish` changes each scalar further, and leaves a map as the array of its entries.
 */
export function held(value: Sql, signature: Signature, finish?: (leaf: Typed) => Sql): Typed {
  const parts = partsIn(signature);
  const fieldsOf = (row: Sql): (Typed & { name: string })[] =>
    parts.map(({ name, type }, at) => ({ name, ...held(sql`${row}[${literal(at + 1)}]`, type, finish) }));
  const rowOf = (fields: Typed[]): Sql => sql`row(${join(fields.map((field) => field.value))})`;
  switch (signature.rawType) {
    case 'array': {
      const item = held(sql`item`, only(parts).type, finish);
      return { value: sql`transform(${value}, item -> ${item.value})`, type: { kind: 'list', element: item.type } };
    }
    case 'map': {
      const entry = fieldsOf(sql`item`);
      const entries = sql`transform(map_entries(${value}), item -> ${rowOf(entry)})`;
      return {
        value: finish ? entries : sql`map_from_entries(${entries})`,
        type: { kind: 'map', key: only(entry.slice(0, 1)).type, value: only(entry.slice(1)).type },
      };
    }
    case 'row': {
      const fields = fieldsOf(value);
      return {
        value: sql`if(${value} is not null, ${rowOf(fields)})`,
        type: { kind: 'struct', fields: fields.map(({ name, type }) => ({ name, type })) },
      };
    }
    default: {
      const leaf = heldLeaf(value, signature);
      return {
        ...leaf,
        value: finish?.(leaf) ?? (leaf.type.kind === 'float' ? sql`(${leaf.value} + real '0')` : leaf.value),
      };
    }
  }
}

function heldLeaf(value: Sql, { rawType, arguments: given }: Signature): Typed {
  const plain = PLAIN.get(rawType);
  if (plain) return { value, type: plain };
  const [size = 0, scale = 0] = given.flatMap((argument) => (argument.kind === 'LONG' ? argument.value : []));
  const asText = (text: Sql): Typed => ({ value: sql`cast(${text} as varchar)`, type: { kind: 'text' } });
  const unit = size <= 3 ? 'ms' : size <= 6 ? 'us' : 'ns';
  switch (rawType) {
    case 'decimal':
      return { value, type: { kind: 'decimal', precision: size, scale } };
    case 'uuid':
      return { ...asText(value), type: { kind: 'uuid' } };
    case 'varbinary':
      return { value: sql`lower(to_hex(${value}))`, type: { kind: 'binary' } };
    case 'char':
      // Whether the cast keeps the padding depends on the version.
      return asText(sql`rpad(cast(${value} as varchar), ${literal(size)}, ' ')`);
    case 'json':
      return asText(sql`json_format(${value})`);
    case 'Geometry':
      return asText(sql`st_astext(${value})`);
    case 'time':
      return size > 9
        ? asText(value)
        : { value: nanos(value, sql`time`, sql`'00:00:00'`), type: { kind: 'time', unit } };
    case 'timestamp':
    case 'timestamp with time zone': {
      const zoned = rawType !== 'timestamp';
      const reading = zoned ? sql`cast(at_timezone(${value}, 'UTC') as timestamp(${literal(size)}))` : value;
      if (size > 9) return asText(reading);
      const type = { kind: 'timestamp', unit, zoned, ...(unit === 'ns' && { wide: true }) } as const;
      return { value: nanos(reading, sql`timestamp`, sql`'1970-01-01 00:00:00'`), type };
    }
    default:
      return asText(value);
  }
}

// No function gives more of a second than its milliseconds.
function nanos(moment: Sql, type: Sql, start: Sql): Sql {
  const seconds = sql`date_diff('second', ${type} ${start}, date_trunc('second', ${moment}))`;
  const fraction = sql`cast(substr(cast(cast(${moment} as ${type}(9)) as varchar), -9) as bigint)`;
  return sql`cast(cast(${seconds} as decimal(19, 0)) * 1000000000 + ${fraction} as decimal(38, 0))`;
}

/** A `held` scalar as text that loses nothing. A date is its days since 1970. */
export function spelled({ value, type }: Typed): Sql {
  if (type.kind === 'date') return sql`cast(date_diff('day', date '1970-01-01', ${value}) as varchar)`;
  return sql`cast(${type.kind === 'float' ? sql`cast(${value} as double)` : value} as varchar)`;
}
