import { tableFromIPC, type Batch } from '@uwdata/flechette';
import type { RowGroup, SchemaElement } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { readParquet } from 'parquet-wasm';
import { corruptFile, DriftlineError, legacyCalendarOf, messageOf, partsOf, type DataType } from '#model';
import { bytesOf, type ParquetFile } from './footer.js';
import { storedValues } from './stored-values.js';
import type { Reader } from './value.js';

const MAGIC = 'PAR1';

/** Decodes one whole column. */
export async function readColumn(file: ParquetFile, index: number): Promise<Reader> {
  const { uri, rows, columns, counter } = file;
  const { name, type, blank } = columns[index]!;
  if (name === counter?.name) return (row) => counter.start + BigInt(row) * counter.step;
  if (holdsVariant(type)) {
    const message = `The column "${name}" of ${uri} holds a VARIANT, which the browser cannot read. Leave it out, or use the command line.`;
    throw new DriftlineError('unsupported_parquet', message);
  }
  if (rows === 0 || blank) return () => null;
  const bytes = await bytesOf(columnAsFile(file, index), uri);
  try {
    // A batch with room to spare is the only one, unless the pages hold more rows than the footer says.
    const table = tableFromIPC(readParquet(bytes, { batchSize: rows + 1 }).intoIPCStream(), { useBigInt: true });
    if (table.numRows !== rows) throw new Error(`it has ${table.numRows} rows, and the footer says ${rows}`);
    return storedValues(table.getChildAt(0).data[0] as Batch<unknown>, type, legacyCalendarOf(file.metadata));
  } catch (cause) {
    const reason = messageOf(cause);
    // The decoder traps in the same way when it runs out of memory and when it meets some kinds of damage.
    if (/unreachable|memory|allocation|string length|overflow/i.test(reason)) {
      const message = `The column "${name}" of ${uri} is damaged, or too large to decode in the browser. The command line can tell which.`;
      throw new DriftlineError('unsupported_parquet', message, { cause });
    }
    if (/not (yet )?(implemented|supported)|NYI|unsupported/i.test(reason)) {
      const message = `The column "${name}" of ${uri} cannot be decoded in the browser (${reason}). Use the command line.`;
      throw new DriftlineError('unsupported_parquet', message, { cause });
    }
    throw corruptFile(uri, `its column "${name}" cannot be decoded (${reason})`, cause);
  }
}

function holdsVariant(type: DataType): boolean {
  return type.kind === 'variant' || partsOf(type).some((part) => holdsVariant(part.type));
}

/**
 * A Parquet file of one column's pages, under a footer with the physical types alone. The decoder then converts
 * nothing, so it cannot round a decimal, wrap an INT96 or drop an interval's months.
 */
function columnAsFile({ content, metadata, spans }: ParquetFile, index: number): Blob {
  const { elements, chunks } = spans[index]!;
  const schema = metadata.schema.slice(...elements).map(plainElement);
  const leaves = schema.filter((element) => !element.num_children);
  const pages: Blob[] = [];
  let offset = BigInt(MAGIC.length);
  const row_groups = metadata.row_groups
    .filter((group) => group.num_rows > 0n)
    .map(({ columns, num_rows, total_byte_size }): RowGroup => ({
      num_rows,
      total_byte_size,
      columns: columns.slice(...chunks).map(({ meta_data }, leaf) => {
        const chunk = meta_data!;
        const { path_in_schema, codec, num_values, total_compressed_size, total_uncompressed_size } = chunk;
        const start = chunk.dictionary_page_offset || chunk.data_page_offset;
        const data_page_offset = offset;
        pages.push(content.slice(Number(start), Number(start + total_compressed_size)));
        offset += total_compressed_size;
        const kept = { path_in_schema, codec, num_values, total_compressed_size, total_uncompressed_size };
        // Each page names its own encoding. The decoder only refuses the footer's list if it is empty.
        return {
          file_offset: 0n,
          meta_data: { ...kept, encodings: ['PLAIN'], type: leaves[leaf]!.type!, data_page_offset },
        };
      }),
    }));
  const footer = new ByteWriter();
  writeMetadata(footer, {
    version: metadata.version,
    schema: [{ name: 'root', num_children: 1 }, ...schema],
    // The decoder makes no batch larger than this.
    num_rows: row_groups.reduce((sum, group) => sum + group.num_rows, 1n),
    row_groups,
    metadata_length: 0,
  });
  return new Blob([MAGIC, ...pages, footer.getBuffer(), MAGIC]);
}

/** Lists and maps keep their annotation, and so does text, for the decoder to check that it is UTF-8. */
function plainElement(element: SchemaElement): SchemaElement {
  const { name, type, type_length, repetition_type, num_children, logical_type, converted_type } = element;
  const annotation = logical_type?.type ?? converted_type ?? '';
  if (num_children) {
    const kept = (['LIST', 'MAP', 'MAP_KEY_VALUE'] as const).find((one) => one === annotation);
    return { name, repetition_type, num_children, converted_type: kept };
  }
  if (type === 'INT96') return { name, repetition_type, type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12 };
  const isText = type === 'BYTE_ARRAY' && ['STRING', 'UTF8', 'ENUM', 'JSON'].includes(annotation);
  return { name, repetition_type, type, type_length, converted_type: isText ? 'UTF8' : undefined };
}
