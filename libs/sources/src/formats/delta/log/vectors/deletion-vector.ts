import { posix } from 'node:path';
import z85 from 'z85';
import { messageOf } from '#model';
import { readRange } from '#storage';
import { decodeBitmap, unframed } from '../../../../stored/deleted-rows.js';
import type { VectorDescriptor } from '../actions.js';
import { corruptObject, unsupportedFeature } from '../errors.js';
import { decodePath, requireLocal } from '../log-path.js';
import { LOG_FOLDER } from '../log-segment.js';
import { labelOf, pinObject, type DeltaSource } from '../source.js';

const UUID_CHARACTERS = 20;

/** The indexes of the deleted rows of a file that stores `rows`, ascending. PROTOCOL.md, "Deletion Vector Format". */
export async function deletedRows(source: DeltaSource, vector: VectorDescriptor, rows: number): Promise<Uint32Array> {
  const path = vectorPath(source, vector);
  const label = labelOf(source, path ?? LOG_FOLDER);
  requireWithinFile(label, vector.cardinality, rows);
  const data = path === undefined ? fromBase85(vector.pathOrInlineDv) : await storedData(source, path, vector);
  if (!data) throw corruptObject(label, 'a deletion vector cannot be decoded (it is not Z85)');
  const indexes = await decodeBitmap(data.subarray(0, vector.sizeInBytes), vector.cardinality).catch(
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

/** The file's first byte is a format version. */
async function storedData(source: DeltaSource, path: string, vector: VectorDescriptor): Promise<Buffer> {
  const { location, bytes } = await pinObject(source, path);
  const label = labelOf(source, path);
  const [offset, size] = [vector.offset ?? 1, vector.sizeInBytes];
  if (offset + size + 8 > bytes) throw corruptObject(label, 'it is cut short');
  const data = unframed(await readRange(location, offset, size + 8));
  if (!data) throw corruptObject(label, "a deletion vector's size or checksum is wrong");
  return data;
}
