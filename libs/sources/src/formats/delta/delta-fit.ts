import { unsupportedFeature, type ColumnMapping } from './log/index.js';
import type { LoggedColumn } from '../../versions.js';
import { sql, type Engine } from '#engine';
import { DriftlineError, isNested, messageOf, partsOf, typeName, type DataType, type NonEmpty } from '#model';
import type { DeltaPin } from './delta-pin.js';
import { columnAt } from '../../types/engine-type.js';
import { fileLabel } from '../../folder/file-label.js';
import { readError } from '../../stored/read-error.js';
import type { Layout } from '../../stored/table-plan.js';
import type { Table } from '../../table.js';
import { widen } from '../../types/widen.js';

/** A column that some files store in a wider type than the table's, so that only its values can say if it fits. */
export interface Doubt {
  column: LoggedColumn;
  index: number;
  files: NonEmpty<{ path: string }>;
}

/** Refuses files of one layout that cannot be read under the table's schema. */
export function requireFit(
  pin: DeltaPin,
  files: NonEmpty<{ path: string }>,
  layout: Layout,
  columns: LoggedColumn[],
  mapping: ColumnMapping,
): Doubt[] {
  const label = fileLabel(pin, files[0].path);
  if (mapping === 'id' && layout.schema.every((element) => element.field_id === undefined)) {
    const message = `${label} has no field ids, but its Delta table maps columns by id. Write the file again.`;
    throw new DriftlineError('schema_conflict', message);
  }
  const storedTypes = new Map(layout.fields.map(({ name, type }) => [name, type]));
  return columns.flatMap((column, index) => {
    const type = column.partitionKey === undefined ? storedTypes.get(column.stored.name) : undefined;
    if (type && isShredded(type, column.stored.type)) {
      throw unsupportedFeature(pin.uri, `variantShredding (the column "${column.name}" in ${label})`);
    }
    if (!type || fits(type, column.stored.type, isSure)) return [];
    if (fits(type, column.stored.type, isPossible)) return { column, index, files };
    throw new DriftlineError(
      'schema_conflict',
      `The column "${column.name}" is ${typeName(type)} in ${label}, which cannot be read as the Delta table's ` +
        `${typeName(column.type)}. Write the file again.`,
    );
  });
}

/** Scans the column in those files. The error quotes no value, since it may be a masked one. */
export async function requireValuesFit(engine: Engine, table: Table, { column, index, files }: Doubt): Promise<void> {
  const doubted = new Set(files.map(({ path }) => path));
  const relation = table.relation({ files: table.files.filter(({ path }) => doubted.has(path)) });
  await engine.run(sql`select max(hash(${columnAt(index)})) from ${relation}`).catch((error: unknown) => {
    if (!messageOf(error).startsWith('Conversion Error')) throw readError([table], error);
    const place = `${fileLabel(table.pin, files[0].path)}${files.length > 1 ? ' or a file like it' : ''}`;
    const message = `The column "${column.name}" has a value in ${place} that the Delta table's ${typeName(column.type)} cannot hold. Write the file again.`;
    throw new DriftlineError('schema_conflict', message);
  });
}

/** Whether a variant within a column keeps values in `typed_value`, where a reader of its bytes would miss them. */
function isShredded(stored: DataType, declared: DataType): boolean {
  const [storedParts, declaredParts] = [partsOf(stored), partsOf(declared)];
  const isVariant =
    declaredParts.map(({ name, type }) => `${name} ${type.kind}`).join() === 'metadata binary,value binary';
  if (isVariant) return storedParts.some(({ name }) => name === 'typed_value');
  return declaredParts.some(({ name, type }) =>
    storedParts.some((part) => part.name === name && isShredded(part.type, type)),
  );
}

type Fit = (stored: DataType, declared: DataType) => boolean;

function fits(stored: DataType, declared: DataType, fit: Fit): boolean {
  if (!isNested(stored) || stored.kind !== declared.kind) return fit(stored, declared);
  const storedParts = partsOf(stored);
  return partsOf(declared).every(({ name, type }) => {
    const part = storedParts.find((candidate) => candidate.name === name);
    return !part || fits(part.type, type, fit);
  });
}

/** Whether a stored type is the table's, a narrower one, or another way in which writers store it. */
function isSure(stored: DataType, declared: DataType): boolean {
  const kinds = `${stored.kind} as ${declared.kind}`;
  if (kinds === 'timestamp as timestamp' || kinds === 'text as binary') return true;
  const common = widen(stored, declared);
  return common !== undefined && typeName(common) === typeName(declared);
}

function isPossible(stored: DataType, declared: DataType): boolean {
  const kinds = `${stored.kind} as ${declared.kind}`;
  return kinds === 'integer as integer' || kinds === 'binary as text' || isSure(stored, declared);
}
