import { crc32, inflateRawSync } from 'node:zlib';
import type { Schema, Type } from 'avsc';
import { DriftlineError, messageOf } from '#model';
import { corruptObject, unsupportedFeature } from './errors.js';

/** A record with each field under `f` and its Iceberg field id. A long is a bigint, except within a list. */
export type AvroRecord = Record<string, unknown>;

export interface AvroFile {
  header: Map<string, string>;
  records: AvroRecord[];
}

/** The most that one file of metadata may unpack to. */
export const MAX_UNPACKED_BYTES = 256 * 2 ** 20;
const MAGIC = Buffer.from('Obj\x01');
const HEADER = [
  { type: { type: 'map', values: 'string' }, 'field-id': 0 },
  { type: { type: 'fixed', size: 16 }, 'field-id': 1 },
];
const BLOCK = [
  { type: 'int', 'field-id': 0 },
  { type: 'bytes', 'field-id': 1 },
  { type: { type: 'fixed', size: 16 }, 'field-id': 2 },
];

type Avro = typeof import('avsc');
let loaded: Promise<{ avro: Avro; header: Type; block: Type }> | undefined;
/** Compiling a schema takes longer than reading a small manifest, and a table's manifests share a few. */
const compiled = new Map<string, Type>();
const MAX_COMPILED = 32;

/** An Avro container file. avsc's own stream ends in silence where a file is cut short, so the blocks are walked here. */
export async function readAvro(bytes: Buffer, label: string): Promise<AvroFile> {
  const { avro, ...frames } = await (loaded ??= import('avsc').then(({ default: library }) => ({
    avro: library,
    header: typeOf(library, { type: 'record', fields: HEADER }),
    block: typeOf(library, { type: 'record', fields: BLOCK }),
  })));
  try {
    if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) {
      throw new Error(bytes.length < MAGIC.length ? 'it is cut short' : 'it is not an Avro file');
    }
    const head = decode<{ f0: { f0: string; f1: string }[]; f1: Buffer }>(frames.header, bytes, MAGIC.length);
    const header = new Map(head.value.f0.map(({ f0: key, f1: text }) => [key, text]));
    const schema = header.get('avro.schema') ?? '';
    const type = compiled.get(schema) ?? typeOf(avro, JSON.parse(schema));
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    compiled.set(schema, type);
    if (type.typeName !== 'record') throw new Error('it holds no records');

    const records: AvroRecord[] = [];
    for (let [offset, room] = [head.offset, MAX_UNPACKED_BYTES]; offset < bytes.length;) {
      const block = decode<{ f0: number; f1: Buffer; f2: Buffer }>(frames.block, bytes, offset);
      const { f0: count, f1: packed, f2: marker } = block.value;
      if (!marker.equals(head.value.f1)) throw new Error("a block does not end with the file's marker");
      const data = await unpack(header.get('avro.codec') ?? 'null', packed, room, label);
      let at = 0;
      for (let left = count <= data.length ? count : 0; left > 0; left--) {
        const record = decode<AvroRecord>(type, data, at);
        records.push(record.value);
        at = record.offset;
      }
      if (at !== data.length) throw new Error('a block does not hold as many records as it says');
      [offset, room] = [block.offset, room - data.length];
    }
    return { header, records };
  } catch (cause) {
    throw cause instanceof DriftlineError ? cause : corruptObject(label, messageOf(cause).slice(0, 200), cause);
  }
}

function decode<T>(type: Type, bytes: Buffer, at: number): { value: T; offset: number } {
  const decoded = type.decode(bytes, at);
  if (!(decoded.offset >= at)) throw new Error('it is cut short');
  return decoded;
}

async function unpack(codec: string, packed: Buffer, room: number, label: string): Promise<Buffer> {
  const requireRoom = (bytes: number): void => {
    if (!(bytes <= room)) throw new Error(`it unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MB`);
  };
  switch (codec) {
    case 'null':
      return packed;
    case 'deflate':
      return inflateRawSync(packed, { maxOutputLength: Math.max(room, 1) });
    case 'snappy': {
      // The block opens with its unpacked length, seven bits to a byte.
      const length = packed.subarray(0, packed.findIndex((byte) => byte < 128) + 1);
      requireRoom(length.reduceRight((sum, byte) => sum * 128 + (byte % 128), 0));
      const { uncompressSync } = await import('snappy');
      const data = uncompressSync(packed.subarray(0, -4), { asBuffer: true }) as Buffer;
      if (crc32(data) !== packed.readUInt32BE(packed.length - 4)) throw new Error("a block's checksum is wrong");
      return data;
    }
    case 'zstandard': {
      requireRoom(zstdWindow(packed));
      const { Decompress } = await import('fzstd');
      const parts: Uint8Array[] = [];
      let bytes = 0;
      new Decompress((part) => {
        requireRoom((bytes += part.length));
        parts.push(part);
      }).push(packed, true);
      return Buffer.concat(parts);
    }
    default:
      throw unsupportedFeature(label, `the Avro codec "${codec}"`);
  }
}

/** What a frame's header makes its reader set aside. RFC 8878, section 3.1.1.1. */
function zstdWindow(frame: Buffer): number {
  const flags = frame.readUInt8(4);
  if (!(flags & 32)) return 2 ** (10 + (frame.readUInt8(5) >> 3));
  const [start, length] = [5 + ((1 << (flags & 3)) >> 1), 1 << (flags >> 6)];
  return frame.subarray(start, start + length).reduceRight((sum, byte) => sum * 256 + byte, 0);
}

/** The parts of a schema that say how bytes are read. avsc refuses one of another shape. */
interface Written {
  type: unknown;
  name?: string;
  size?: number;
  items?: unknown;
  values?: unknown;
  fields?: { type: unknown; 'field-id'?: unknown }[];
}

/** No name of the writer's reaches avsc, which compiles names into code and refuses some that Iceberg's writers use. */
function typeOf(avro: Avro, schema: unknown): Type {
  const made = (definition: unknown): Type => avro.Type.forSchema(definition as Schema, { wrapUnions: false });
  const long = avro.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
    toBuffer: undefinedForReading,
    fromJSON: BigInt,
    toJSON: Number,
    isValid: (value: unknown) => typeof value === 'bigint',
    compare: undefinedForReading,
  }) as Type;
  const fixed = new Map<string | undefined, Type>();
  const shortName = (name?: string): string | undefined => name?.split('.').at(-1);

  function convert(part: unknown, inList: boolean): Type {
    if (Array.isArray(part)) return made(part.map((branch) => convert(branch, inList)));
    // Lists hold statistics, which are most of a manifest. An int has the bytes of a long, and is far quicker to read.
    if (part === 'long') return inList ? made('int') : long;
    if (typeof part === 'string') return fixed.get(shortName(part)) ?? made(part);
    const { type, name, size, items, values, fields = [] } = part as Written;
    switch (type) {
      case 'record':
        return made({
          type,
          fields: fields.map((field, at) => ({
            name: Number.isInteger(field['field-id']) ? `f${Math.abs(Number(field['field-id']))}` : `at${at}`,
            type: convert(field.type, inList),
          })),
        });
      case 'array':
        return bounded(made({ type, items: convert(items, true) }));
      case 'map': {
        const pair = ['string', values].map((half, id) => ({ type: half, 'field-id': id }));
        return convert({ type: 'array', items: { type: 'record', fields: pair } }, true);
      }
      case 'fixed': {
        const bytes = made({ type, size });
        fixed.set(shortName(name), bytes);
        return bytes;
      }
      default:
        return convert(type, inList);
    }
  }
  return convert(schema, false);
}

function undefinedForReading(): never {
  throw new Error('This type only reads.');
}

interface Tap {
  buf: Buffer;
  pos: number;
  readLong(): number;
}

/** avsc 5.7.9 trusts a list's length, so one damaged byte would have it fill the memory or never return. */
function bounded(list: Type): Type {
  const { itemsType } = list as unknown as { itemsType: Record<'_read', (tap: Tap) => unknown> };
  function read(tap: Tap): unknown[] {
    const items = [];
    for (let count = tap.readLong(); count !== 0; count = tap.readLong()) {
      if (count < 0) tap.readLong();
      if (!(Math.abs(count) <= tap.buf.length - tap.pos)) throw new Error('it is cut short');
      for (let left = Math.abs(count); left > 0; left--) {
        const start = tap.pos;
        items.push(itemsType['_read'](tap));
        if (!(tap.pos > start)) throw new Error('a list holds items of no length');
      }
    }
    return items;
  }
  return Object.create(list, { _read: { value: read } }) as Type;
}
