import { counted } from '#model';
import { readAvro, type AvroRecord } from './avro.js';
import { corruptObject, unsupportedFeature } from './errors.js';
import { lastPathTo } from './schema.js';
import { readRecorded, type IcebergTable } from './table-files.js';
import type { PartitionField, Snapshot } from './table-metadata.js';

/** A manifest as a snapshot lists it. A snapshot of format version 1 may give the path alone. */
export interface Manifest {
  recorded: string;
  bytes?: number;
  specId?: number;
  sequence: number;
  addedBy?: string;
  entries?: number;
}

/** A data file or a delete file as a manifest lists it, with what it inherits. */
export interface ManifestEntry {
  status: 'existing' | 'added' | 'deleted';
  /** The snapshot that added it, or that deleted it. */
  snapshotId: string | undefined;
  /** The data sequence number, which says which deletes apply to which data. */
  sequence: number;
  content: 'data' | 'positions' | 'equality';
  recorded: string;
  /** In upper case. */
  format: string;
  specId: number;
  /** One for each field of the spec. A decimal is its unscaled bigint. */
  partition: PartitionValue[];
  rows: number;
  bytes: number;
  equalityIds: number[];
  /** The recorded path of the only data file from which it deletes positions, where that is known. */
  referenced: string | undefined;
  /** Where a deletion vector lies in its file. */
  blob: { offset: number; length: number } | undefined;
  /** What the `statisticsOf` that was given to `entriesOf` made of it. */
  statistics?: string;
}

export type PartitionValue = null | boolean | number | bigint | string | Buffer;

export const DELETED_PATH_ID = 2147483546;
export const DELETED_POSITION_ID = 2147483545;
const STATUSES = ['existing', 'added', 'deleted'] as const;
const CONTENTS = ['data', 'positions', 'equality'] as const;

/** The spec's "Manifest Lists". Fields go by their ids. */
export async function manifestsOf(table: IcebergTable, { manifests }: Snapshot): Promise<Manifest[]> {
  if (typeof manifests !== 'string') return manifests.map((recorded) => ({ recorded, sequence: 0 }));
  const { bytes, label } = await readRecorded(table, manifests);
  return (await readAvro(bytes, label)).records.map((record) => {
    const { text, count, optional } = fieldsOf(record, label);
    if (isKey(record.f519)) throw unsupportedFeature(table.uri, 'encryption');
    const counts = [504, 505, 506].map(optional);
    return {
      recorded: text(500),
      bytes: optional(501),
      specId: count(502),
      sequence: optional(515) ?? 0,
      addedBy: idOf(record.f503),
      entries: counts.reduce((sum, one) => (sum === undefined || one === undefined ? undefined : sum + one)),
    };
  });
}

/** The spec's "Manifests", with its deleted entries. */
export async function entriesOf(
  table: IcebergTable,
  manifest: Manifest,
  statisticsOf?: (file: AvroRecord) => string,
): Promise<ManifestEntry[]> {
  const { bytes, label } = await readRecorded(table, manifest.recorded);
  const { header, records } = await readAvro(bytes, label);
  // A file that ends where a block does is valid Avro. Some writers record a wrong size, so the count comes first.
  if (records.length < (manifest.entries ?? 0)) {
    const reason = `it is cut short, with ${counted(records.length, 'file')} of the ${manifest.entries} that the manifest list gives`;
    throw corruptObject(label, reason);
  }
  if (!manifest.entries && bytes.length < (manifest.bytes ?? 0)) throw corruptObject(label, 'it is cut short');
  const specId = manifest.specId ?? Number(header.get('partition-spec-id') ?? table.metadata.defaultSpecId);
  const spec = table.metadata.specs.get(specId);
  if (!spec) throw corruptObject(label, `the table has no partition spec ${specId}`);
  const partitionOf = partitionReader(table, spec, label);

  return records.map((record): ManifestEntry => {
    const file = (record.f2 ?? {}) as AvroRecord;
    const [entry, { text, count, optional }] = [fieldsOf(record, label), fieldsOf(file, label)];
    const [status, content] = [STATUSES[entry.count(0)], CONTENTS[optional(134) ?? 0]];
    if (!status) throw corruptObject(label, `a file has the status ${entry.count(0)}`);
    if (!content) throw unsupportedFeature(table.uri, `files of the content type ${count(134)}`);
    if (isKey(file.f131)) throw unsupportedFeature(table.uri, 'encryption');
    const equalityIds = content === 'equality' && Array.isArray(file.f135) ? file.f135.map(Number) : [];
    if (content === 'equality' && equalityIds.length === 0) throw corruptObject(label, 'a delete names no columns');
    const format = text(101).toUpperCase();
    const isVector = content === 'positions' && format === 'PUFFIN';
    return {
      status,
      snapshotId: idOf(record.f1) ?? manifest.addedBy,
      sequence: entry.optional(3) ?? manifest.sequence,
      content,
      recorded: text(100),
      format,
      specId,
      partition: partitionOf((file.f102 ?? {}) as AvroRecord),
      rows: count(103),
      bytes: optional(104) ?? 0,
      equalityIds,
      referenced: isVector || file.f143 ? text(143) : content === 'positions' ? onlyPath(file) : undefined,
      blob: isVector ? { offset: count(144), length: count(145) } : undefined,
      statistics: statisticsOf?.(file),
    };
  });
}

interface Fields {
  text: (id: number) => string;
  count: (id: number) => number;
  optional: (id: number) => number | undefined;
}

/** Not zod, which takes several times as long over a hundred thousand entries. */
function fieldsOf(record: AvroRecord, label: string): Fields {
  function invalid(id: number): never {
    throw corruptObject(label, `the field with the id ${id} is missing or not valid`);
  }
  function optional(id: number): number | undefined {
    const value = record[`f${id}`] ?? undefined;
    if (value === undefined) return undefined;
    const number = typeof value === 'bigint' || typeof value === 'number' ? Number(value) : NaN;
    return Number.isSafeInteger(number) && number >= 0 ? number : invalid(id);
  }
  function text(id: number): string {
    const value = record[`f${id}`];
    return typeof value === 'string' ? value : invalid(id);
  }
  return { text, optional, count: (id) => optional(id) ?? invalid(id) };
}

const idOf = (value: unknown): string | undefined => (typeof value === 'bigint' ? String(value) : undefined);
const isKey = (value: unknown): boolean => Buffer.isBuffer(value) && value.length > 0;

function partitionReader(
  table: IcebergTable,
  spec: PartitionField[],
  label: string,
): (record: AvroRecord) => PartitionValue[] {
  // A decimal's bytes grow with its precision, and its value stays.
  const decimals: boolean[] = [];
  const isDecimal = (at: number): boolean =>
    (decimals[at] ??= lastPathTo(table, spec[at]!.sourceId ?? -1)?.at(-1)?.type.kind === 'decimal');
  return (record) =>
    spec.map(({ id }, at) => {
      const value = `f${id}` in record ? record[`f${id}`] : Object.values(record)[at];
      if (Buffer.isBuffer(value)) {
        return isDecimal(at) ? BigInt.asIntN(8 * value.length, BigInt(`0x0${value.toString('hex')}`)) : value;
      }
      if (value === null || ['boolean', 'number', 'bigint', 'string'].includes(typeof value)) {
        return value as PartitionValue;
      }
      throw corruptObject(label, `a file has no value for the partition field ${id}`);
    });
}

/** The data file that both bounds of a position delete file name. */
function onlyPath({ f125: lower, f128: upper }: AvroRecord): string | undefined {
  const pairs = (list: unknown): AvroRecord[] => (Array.isArray(list) ? (list as AvroRecord[]) : []);
  const from = pairs(lower).find((pair) => pair?.f126 === DELETED_PATH_ID)?.f127;
  const to = pairs(upper).find((pair) => pair?.f129 === DELETED_PATH_ID)?.f130;
  return Buffer.isBuffer(from) && Buffer.isBuffer(to) && from.equals(to) ? from.toString() : undefined;
}
