import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { exactPath, sql, type Engine, type Sql } from '#engine';
import { putObject, removeObject } from '#storage';

const LINES_PER_WRITE = 65_536;
const MAGIC = 1681511377;

/** A table of every deleted row, in which a file's `vector` is its place among `files`. */
export async function loadDeletedRows<File>(
  engine: Engine,
  files: File[],
  deletedIn: (file: File) => Promise<Uint32Array> | undefined,
): Promise<Sql> {
  async function* lines(): AsyncIterable<Uint8Array> {
    yield Buffer.from('vector,row_index\n');
    for (const [index, file] of files.entries()) {
      engine.signal?.throwIfAborted();
      const deleted = (await deletedIn(file)) ?? new Uint32Array();
      for (let start = 0; start < deleted.length; start += LINES_PER_WRITE) {
        yield Buffer.from(`${index},${deleted.subarray(start, start + LINES_PER_WRITE).join(`\n${index},`)}\n`);
      }
    }
  }
  const csv = join(engine.scratchFolder, `${randomUUID()}.csv`);
  await putObject(csv, lines());
  const table = engine.uniqueName('deleted_rows');
  await engine.run(sql`create table ${table} as from read_csv(${exactPath(csv)}, auto_detect = false, header = true,
    hive_partitioning = false, columns = {'vector': 'integer', 'row_index': 'bigint'})`);
  await removeObject(csv);
  return table;
}

/** Delta and Iceberg store a deletion vector as its size, its data and their CRC-32. Undefined where those disagree. */
export function unframed(stored: Buffer): Buffer | undefined {
  if (stored.length < 8) return undefined;
  const data = stored.subarray(4, -4);
  return stored.readUInt32BE(0) === data.length && stored.readUInt32BE(4 + data.length) === crc32(data)
    ? data
    : undefined;
}

/** The magic, a count of 32-bit bitmaps, then each after the high half of its values. */
export async function decodeBitmap(data: Buffer, cardinality: number): Promise<Uint32Array> {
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
