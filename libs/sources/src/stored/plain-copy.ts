import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { ColumnChunk, SchemaElement } from 'hyparquet';
import type { Engine } from '#engine';
import { MAX_DECIMAL_DIGITS } from '#model';
import { putObject, readRange } from '#storage';
import { encodeFooter, readFooter } from './footer.js';

const COPY_BYTES = 4 * 1024 * 1024;

/**
 * A scratch copy of a Parquet file with the same pages under another schema, for values that DuckDB would round or
 * refuse. Statistics are left out, since they belong to the old types.
 */
export async function plainCopy(
  engine: Engine,
  location: string,
  label: string,
  schema: SchemaElement[],
): Promise<string> {
  const { metadata, bytes } = await readFooter(location, label);
  const leaves = schema.filter((element) => !element.num_children);
  const retype = ({ file_offset, meta_data }: ColumnChunk, index: number): ColumnChunk => ({
    file_offset,
    meta_data: meta_data && {
      ...meta_data,
      type: leaves[index]?.type ?? meta_data.type,
      statistics: undefined,
      bloom_filter_offset: undefined,
      bloom_filter_length: undefined,
    },
  });
  const row_groups = metadata.row_groups.map((group) => ({ ...group, columns: group.columns.map(retype) }));

  async function* content(): AsyncIterable<Uint8Array> {
    for (let offset = 0; offset < bytes; offset += COPY_BYTES) {
      engine.signal?.throwIfAborted();
      yield await readRange(location, offset, COPY_BYTES);
    }
    yield await encodeFooter({ ...metadata, schema, row_groups, key_value_metadata: undefined });
  }
  const copy = join(engine.scratchFolder, `${randomUUID()}.parquet`);
  await putObject(copy, content());
  return copy;
}

/** The schema that DuckDB reads exactly: very wide decimals are bytes, and a map without values is a list. */
export function readableSchema(schema: SchemaElement[]): SchemaElement[] {
  return schema.map((element, index) => {
    const { logical_type: logical, converted_type: converted, ...bare } = element;
    const digits = logical?.type === 'DECIMAL' ? logical.precision : converted === 'DECIMAL' ? element.precision : 0;
    if ((digits ?? 0) > MAX_DECIMAL_DIGITS) return { ...bare, precision: undefined, scale: undefined };
    if (isKeysOnlyMap(schema, index)) return { ...bare, converted_type: 'LIST' };
    if (isKeysOnlyMap(schema, index - 1)) return { ...bare, name: 'list' };
    return element;
  });
}

/** Without its annotation a VARIANT is its stored bytes. DuckDB 2.0.0 would decode a variant's null to NULL. */
export function variantAsStruct(element: SchemaElement): SchemaElement {
  return element.logical_type?.type === 'VARIANT' ? { ...element, logical_type: undefined } : element;
}

/** INT96 is encoded exactly as twelve fixed bytes are. */
export function int96AsBytes(element: SchemaElement): SchemaElement {
  return element.type === 'INT96' ? { ...element, type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12 } : element;
}

function isKeysOnlyMap(schema: SchemaElement[], index: number): boolean {
  const annotation = schema[index]?.logical_type?.type ?? schema[index]?.converted_type;
  return annotation === 'MAP' && schema[index + 1]?.num_children === 1;
}
