import { join, readParquet, sql, type Engine, type Sql } from '#engine';
import { corruptFile, DriftlineError, type DataType, type PinnedFile, type TablePin } from '#model';
import { convert } from '../types/convert.js';
import { columnAt } from '../types/engine-type.js';
import { readFooter } from '../stored/footer.js';
import type { Column, Table } from '../table.js';
import { MANIFEST_KEY, storedType, type ExtractColumn, type Manifest } from './extract.js';
import { fits, numberAs } from './free-numeric.js';
import { depthOf, elementOf, mapElements } from './lists.js';

/** A database table, read from its extract. */
export async function openExtract(
  engine: Engine,
  pin: TablePin,
  { path, location }: Pick<PinnedFile, 'path' | 'location'>,
  unordered: string,
): Promise<Table> {
  const label = `The copy of ${pin.uri}`;
  const { metadata, bytes, stamp, rows } = await readFooter(location, label);
  const text = metadata.key_value_metadata?.find(({ key }) => key === MANIFEST_KEY)?.value;
  if (text === undefined) throw corruptFile(label, 'it does not list its columns');
  const manifest = JSON.parse(text) as Manifest;

  const tableWith = (columns: ExtractColumn[]): Table => ({
    pin,
    columns: columns.map(({ name, type }) => ({ name, type })),
    files: [{ path, location, bytes, rows }],
    rows,
    bytes,
    warnings: manifest.warnings,
    typedAgainst: (others) => tableWith(columns.map((column) => ({ ...column, type: typeFacing(column, others) }))),
    relation({ files, position = false, anyOrder = false } = {}) {
      if (position && !anyOrder && !manifest.ordered) {
        const message = `${pin.uri} is ${unordered}, so its rows have no order for the mode "position". Use a key, or the mode "multiset".`;
        throw new DriftlineError('invalid_option', message);
      }
      const outputs = columns.map((column, index) => sql`${valueOf(column, index)} as ${columnAt(index)}`);
      if (position) outputs.push(sql`file_row_number as position`);
      const filter = files?.length === 0 ? sql`where false` : sql``;
      return sql`(select ${join(outputs)} from ${readParquet([engine.localCopy(location, { bytes, stamp })])} stored ${filter})`;
    },
  });
  return tableWith(manifest.columns);
}

function valueOf({ type, digits }: ExtractColumn, index: number): Sql {
  const stored = sql`stored.${columnAt(index)}`;
  if (!digits) return convert(stored, storedType(type), type);
  return mapElements(stored, depthOf(type), (text) => numberAs(text, elementOf(type)));
}

/** A number with no declared precision takes its namesake's type where it fits. Text is how a NaN is held. */
export function typeFacing({ name, type, digits }: ExtractColumn, others: Column[]): DataType {
  const other = others.find((column) => column.name === name && !column.untyped)?.type;
  if (!digits || !other || depthOf(other) !== depthOf(type)) return type;
  return fits(digits, elementOf(other)) || elementOf(other).kind === 'text' ? other : type;
}
