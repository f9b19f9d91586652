import type { ColumnMetaData } from 'hyparquet';
import { fieldSpans, TRAILER_BYTES } from '#model';
import type { ByteRange } from '#storage';
import { fileLabel } from '../folder/file-label.js';
import { readFooter } from './footer.js';
import type { StoredFile, TableFile, TablePlan } from './table-plan.js';
import type { Chunk, FileChunks } from '../table.js';

/** These left a dictionary's header out of a chunk's size, so their ranges miss the last bytes (PARQUET-816). */
const SHORT_SIZES = /^parquet-mr($| version (0\.|1\.[0-2]\.))/;

/** Where a file keeps each of the table's columns. Undefined where equal bytes would not prove equal rows. */
export async function chunksOf(plan: TablePlan, file: TableFile): Promise<FileChunks | undefined> {
  if (file.vector !== undefined || plan.defaults) return undefined;
  const { metadata } = await readFooter(file.location, fileLabel(plan.pin, file.path));
  if (SHORT_SIZES.test(metadata.created_by ?? '')) return undefined;
  const { schema } = file.layout;
  const fields = fieldSpans(schema).map(({ elements, chunks: [from, to] }) => ({
    elements: schema.slice(...elements),
    from,
    to,
  }));
  const places = new Map(file.layout.fields.map(({ name }, index) => [name, fields[index]]));
  const columns = plan.columns.map(({ name, type }, index) => {
    const stored = plan.stored[index] ?? { name, type };
    if (file.partition.has(name))
      return { reading: JSON.stringify([type, file.partition.get(name), plan.pin.format]), from: 0, to: 0 };
    const { elements = [], from = 0, to = 0 } = places.get(stored.name) ?? {};
    // The column's own name and id say where it goes, not what it holds.
    const shape = elements.map((element, depth) => (depth === 0 ? { ...element, name: '', field_id: 0 } : element));
    return { reading: JSON.stringify([type, stored.type, shape, plan.pin.format, file.layout.calendar]), from, to };
  });
  let first = 0n;
  const rowGroups = metadata.row_groups.map((group) => {
    const { name, start = 0n, step = 0n } = file.counter ?? {};
    const counting = ` from ${start + first * step} by ${step}`;
    first += group.num_rows;
    const chunks = columns.map(({ reading, from, to }, index) =>
      chunkOf(
        plan.columns[index]?.name === name ? reading + counting : reading,
        group.columns.slice(from, to).map((leaf) => leaf.meta_data!),
      ),
    );
    return { rows: Number(group.num_rows), chunks };
  });
  return { rowGroups, fetch: async () => (await file.copy?.fetch(), file.source) };
}

/** The bytes that a reader of the top-level fields at `places` needs: their chunks and the footer. Undefined if it may need more. */
export async function bytesOfFields(
  file: StoredFile,
  places: number[],
  label: string,
): Promise<ByteRange[] | undefined> {
  const { metadata, bytes } = await readFooter(file.location, label);
  if (SHORT_SIZES.test(metadata.created_by ?? '')) return undefined;
  const spans = fieldSpans(file.layout.schema);
  const leaves = metadata.row_groups.flatMap(({ columns }) =>
    places.flatMap((place) => columns.slice(...spans[place]!.chunks).map((leaf) => leaf.meta_data!)),
  );
  const footerBytes = metadata.metadata_length + TRAILER_BYTES;
  return [...chunkOf('', leaves).ranges, { start: bytes - footerBytes, length: footerBytes }];
}

function chunkOf(reading: string, leaves: ColumnMetaData[]): Chunk {
  const startOf = (leaf: ColumnMetaData): number => Number(leaf.dictionary_page_offset || leaf.data_page_offset);
  const pages = leaves.map(
    (leaf) => `${leaf.codec} ${leaf.num_values} ${Number(leaf.data_page_offset) - startOf(leaf)}`,
  );
  return {
    reading: reading + pages.join(),
    ranges: leaves.map((leaf) => ({ start: startOf(leaf), length: Number(leaf.total_compressed_size) })),
  };
}
