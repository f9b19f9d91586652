import { posix } from 'node:path';
import { crc32 } from 'node:zlib';
import z85 from 'z85';
import { messageOf } from '#model';
import { readRange } from '#storage';
import type { VectorDescriptor } from '../actions.js';
import { corruptObject, unsupportedFeature } from '../errors.js';
import { decodePath, requireLocal } from '../log-path.js';
import { LOG_FOLDER } from '../log-segment.js';
import { labelOf, pinObject, type DeltaSource } from '../source.js';

const MAGIC = 1681511377;
const UUID_CHARACTERS = 20;

/** The indexes of the deleted rows of a file that stores `rows`, ascending. PROTOCOL.md, "Deletion Vector Format". */
export async function deletedRows(source: DeltaSource, vector: VectorDescriptor, rows: number): Promise<Uint32Array> {
  const path = vectorPath(source, vector);
  const label = labelOf(source, path ?? LOG_FOLDER);
  requireWithinFile(label, vector.cardinality, rows);
  const data = path === undefined ? fromBase85(vector.pathOrInlineDv) : await storedData(source, path, vector);
  const indexes = await decodeBitmap(data?.subarray(0, vector.sizeInBytes), vector.cardinality).catch(
    (cause: unknown) => {
      throw corruptObject(label, `a deletion vector cannot be decoded (${messageOf(cause)})`, cause);
    },
  );
  requireWithinFile(label, (indexes.at(-1) ?? -1) + 1, rows);
  return indexes;
}

/** Refuses a vector that needs its data file to have more than its `rows`. */
export function requireWithinFile(label: string, needed: number, rows: number): void {
  if (needed > rows) throw corruptObject(label, 'a deletion vector reaches past its data file');
}

/** The file that holds a vector, or undefined when the log itself does. */
export function vectorPath(source: DeltaSource, { storageType, pathOrInlineDv }: VectorDescriptor): string | undefined {
  const log = labelOf(source, LOG_FOLDER);
  if (storageType === 'i') return undefined;
  if (storageType !== 'p' && storageType !== 'u') {
    throw unsupportedFeature(source.uri, `deletionVectors of storage type "${storageType}"`);
  }
  const path = storageType === 'p' ? decodePath(pathOrInlineDv, log) : pathOfUuid(pathOrInlineDv, log);
  requireLocal(source.uri, path);
  return path;
}

/** `text` is a folder's name, if any, and then the UUID. */
function pathOfUuid(text: string, label: string): string {
  const hex = fromBase85(text.slice(-UUID_CHARACTERS))?.toString('hex');
  if (hex?.length !== 32) throw corruptObject(label, `"${text}" names no deletion vector`);
  const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return posix.join(text.slice(0, -UUID_CHARACTERS), `deletion_vector_${uuid}.bin`);
}

/** z85 0.0.2 reads a character outside its alphabet as zero, and lets a word overflow. */
function fromBase85(text: string): Buffer | undefined {
  const bytes = z85.decode(text);
  return bytes && z85.encode(bytes) === text ? bytes : undefined;
}

/** On disk a vector is its size, its data and their CRC-32. The file's first byte is a format version. */
async function storedData(source: DeltaSource, path: string, vector: VectorDescriptor): Promise<Buffer> {
  const { location, bytes } = await pinObject(source, path);
  const label = labelOf(source, path);
  const [offset, size] = [vector.offset ?? 1, vector.sizeInBytes];
  if (offset + size + 8 > bytes) throw corruptObject(label, 'it is cut short');
  const stored = await readRange(location, offset, size + 8);
  const data = stored.subarray(4, 4 + size);
  if (stored.readUInt32BE(0) !== size || stored.readUInt32BE(4 + size) !== crc32(data)) {
    throw corruptObject(label, "a deletion vector's size or checksum is wrong");
  }
  return data;
}

/** The magic, a count of 32-bit bitmaps, then each after the high half of its values. */
async function decodeBitmap(data: Buffer | undefined, cardinality: number): Promise<Uint32Array> {
  if (!data) throw new Error('it is not Z85');
  if (data.length < 12 || data.readUInt32LE(0) !== MAGIC) throw new Error('it does not begin with the magic number');
  const bitmaps = data.readBigUInt64LE(4);
  if (bitmaps > 1n || (bitmaps === 1n && data.readUInt32LE(12) !== 0)) throw new Error('it names a row past 2^32');

  const { default: roaring } = await import('roaring-wasm');
  await roaring.roaringLibraryInitialize();
  const bitmap = roaring.RoaringBitmap32.deserialize(new Uint8Array(bitmaps ? data.subarray(16) : []), 'portable');
  try {
    // A megabyte of runs can stand for 16 GB of indexes.
    if (bitmap.size !== cardinality) throw new Error(`it holds ${bitmap.size} rows, and the log says ${cardinality}`);
    // The library trusts a bitmap's counts and order. The spare place shows one that holds more than it says.
    const indexes = bitmap.toUint32Array(cardinality + 1);
    if (indexes.length !== cardinality || indexes.some((row, at) => at > 0 && row <= indexes[at - 1]!)) {
      throw new Error('its rows are miscounted or out of order');
    }
    return indexes;
  } finally {
    bitmap.dispose();
  }
}
