import { gunzipSync } from 'node:zlib';
import { z } from 'zod';
import { messageOf } from '#model';
import { MAX_UNPACKED_BYTES } from './avro.js';
import { corruptObject, unsupportedFeature } from './errors.js';

/** What a `metadata.json` says, in one shape for format versions 1 to 3. Snapshot ids are their digits. */
export interface TableMetadata {
  /** The table's UUID, or its recorded location where a table of version 1 has none. */
  tableId: string;
  /** As recorded, which is not where a moved table is. */
  location: string;
  properties: Record<string, string>;
  /** The fields of each schema, as JSON. `schemaOf` reads them. */
  schemas: Map<number, unknown[]>;
  currentSchemaId: number;
  specs: Map<number, PartitionField[]>;
  defaultSpecId: number;
  snapshots: Map<string, Snapshot>;
  /** Undefined for a table that has never been written. */
  currentSnapshotId: string | undefined;
  /** Each snapshot that became the current one, oldest first. */
  snapshotLog: { id: string; timeMs: number }[];
  refs: Map<string, { id: string; isBranch: boolean }>;
}

export interface Snapshot {
  id: string;
  parentId: string | undefined;
  /** 0 in format version 1. */
  sequence: number;
  timeMs: number;
  schemaId: number | undefined;
  /** `operation`, and the writer's counts. */
  summary: Record<string, string>;
  /** The recorded path of the manifest list or, in format version 1, those of the manifests. */
  manifests: string | string[];
}

export interface PartitionField {
  id: number;
  sourceId: number | undefined;
  transform: string;
}

const LAST_FORMAT_VERSION = 3;
const FIRST_PARTITION_ID = 1000;

const Id = z.union([z.int(), z.string().regex(/^-?\d{1,19}$/)]).transform(String);
const TimeMs = z
  .int()
  .min(0)
  .max(2 ** 47);
const Texts = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]).transform(String));
const Schema = z.object({ 'schema-id': z.int().nullish(), fields: z.array(z.unknown()) });
const Spec = z.array(
  z.object({ 'field-id': z.int().nullish(), 'source-id': z.int().nullish(), transform: z.string() }),
);
const Written = z.object({
  'format-version': z.int().positive(),
  'table-uuid': z.string().nullish(),
  location: z.string(),
  properties: Texts.nullish(),
  schema: Schema.nullish(),
  schemas: z.array(Schema).nullish(),
  'current-schema-id': z.int().nullish(),
  'partition-spec': Spec.nullish(),
  'partition-specs': z.array(z.object({ 'spec-id': z.int(), fields: Spec })).nullish(),
  'default-spec-id': z.int().nullish(),
  'current-snapshot-id': Id.nullish(),
  snapshots: z
    .array(
      z.object({
        'snapshot-id': Id,
        'parent-snapshot-id': Id.nullish(),
        'sequence-number': z.int().nonnegative().nullish(),
        'timestamp-ms': TimeMs,
        'schema-id': z.int().nullish(),
        summary: Texts.nullish(),
        'manifest-list': z.string().nullish(),
        manifests: z.array(z.string()).nullish(),
        'key-id': z.string().nullish(),
      }),
    )
    .nullish(),
  'snapshot-log': z.array(z.object({ 'snapshot-id': Id, 'timestamp-ms': TimeMs })).nullish(),
  refs: z.record(z.string(), z.object({ 'snapshot-id': Id, type: z.string() })).nullish(),
});

const Versioned = Written.pick({ 'format-version': true });

const MAX_KEPT_BYTES = 8 * 2 ** 20;
/** A diff comes back to the newest file and the first, to pin each side, to open it and to list the operations. */
let recent: { bytes: Buffer; metadata: TableMetadata }[] = [];

/** Reads a `metadata.json`, gzipped or not, which errors call `label`. The result is shared, so never to be changed. */
export async function parseMetadata(bytes: Buffer, label: string): Promise<TableMetadata> {
  const { parse } = await import('lossless-json');
  const known = recent.find((one) => one.bytes.equals(bytes));
  if (known) return known.metadata;
  const metadata = metadataOf(parseJson(parse, bytes, label), label);
  if (bytes.length <= MAX_KEPT_BYTES) recent = [{ bytes, metadata }, ...recent.slice(0, 1)];
  return metadata;
}

/** The spec's "Table Metadata Fields". */
function metadataOf(json: unknown, label: string): TableMetadata {
  const version = Versioned.safeParse(json).data?.['format-version'] ?? 0;
  if (version > LAST_FORMAT_VERSION) throw unsupportedFeature(label, `format version ${version}`);
  const { data: written, error } = Written.safeParse(json);
  if (!written) throw corruptObject(label, `"${error.issues[0]?.path.join('.')}" is missing or not valid`, error);

  const properties = written.properties ?? {};
  if ('encryption.key-id' in properties || written.snapshots?.some((one) => one['key-id'])) {
    throw unsupportedFeature(label, 'encryption');
  }
  const snapshots = (written.snapshots ?? []).map((one): Snapshot => {
    const manifests = one['manifest-list'] ?? one.manifests;
    if (!manifests) throw corruptObject(label, `the snapshot ${one['snapshot-id']} names no manifests`);
    return {
      id: one['snapshot-id'],
      parentId: idOrNone(one['parent-snapshot-id']),
      sequence: one['sequence-number'] ?? 0,
      timeMs: one['timestamp-ms'],
      schemaId: one['schema-id'] ?? undefined,
      summary: one.summary ?? {},
      manifests,
    };
  });
  const schemas = written.schemas ?? (written.schema ? [written.schema] : []);
  const specs = written['partition-specs'] ?? [{ 'spec-id': 0, fields: written['partition-spec'] ?? [] }];
  const refs = Object.entries(written.refs ?? {});
  const metadata: TableMetadata = {
    tableId: written['table-uuid']?.toLowerCase() ?? written.location,
    location: written.location,
    properties,
    schemas: new Map(schemas.map((one) => [one['schema-id'] ?? 0, one.fields])),
    currentSchemaId: written['current-schema-id'] ?? written.schema?.['schema-id'] ?? 0,
    specs: new Map(specs.map((spec) => [spec['spec-id'], partitionFields(spec.fields)])),
    defaultSpecId: written['default-spec-id'] ?? 0,
    snapshots: new Map(snapshots.map((one) => [one.id, one])),
    currentSnapshotId: idOrNone(written['current-snapshot-id']) ?? written.refs?.main?.['snapshot-id'],
    snapshotLog: (written['snapshot-log'] ?? []).map((one) => ({
      id: one['snapshot-id'],
      timeMs: one['timestamp-ms'],
    })),
    refs: new Map(refs.map(([name, ref]) => [name, { id: ref['snapshot-id'], isBranch: ref.type === 'branch' }])),
  };
  if (!metadata.schemas.has(metadata.currentSchemaId)) throw corruptObject(label, 'it lacks its current schema');
  if (metadata.currentSnapshotId !== undefined && !metadata.snapshots.has(metadata.currentSnapshotId)) {
    throw corruptObject(label, `it lacks its current snapshot, ${metadata.currentSnapshotId}`);
  }
  return metadata;
}

const idOrNone = (id: string | null | undefined): string | undefined => (id === '-1' ? undefined : (id ?? undefined));

function partitionFields(fields: z.infer<typeof Spec>): PartitionField[] {
  return fields.map((field, at) => ({
    id: field['field-id'] ?? FIRST_PARTITION_ID + at,
    sourceId: field['source-id'] ?? undefined,
    transform: field.transform.toLowerCase(),
  }));
}

/** A number that is not a small whole one stays the text that was written. */
function parseJson(parse: typeof import('lossless-json').parse, bytes: Buffer, label: string): unknown {
  try {
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const text = (isGzip ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) : bytes).toString();
    return parse(text, null, (digits) => (/^(0|-?[1-9]\d{0,14})$/.test(digits) ? Number(digits) : digits));
  } catch (cause) {
    throw corruptObject(label, `it is not JSON (${messageOf(cause).slice(0, 200)})`, cause);
  }
}
