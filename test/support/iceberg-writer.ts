import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import avro from 'avsc';
import roaring from 'roaring-wasm';
import { compressSync } from 'snappy';
import { writeParquet } from './parquet.js';

export const column = (id: number, name: string, type: unknown, more = {}) => ({
  id,
  name,
  type,
  required: false,
  ...more,
});

export interface Entry {
  path: string;
  rows: number;
  /** 1 for position deletes, and 2 for equality deletes. */
  content?: number;
  format?: string;
  spec?: number;
  partition?: (number | string | Buffer | null)[];
  equalityIds?: number[];
  referenced?: string;
  blob?: [offset: number, length: number];
  key?: Buffer;
  /** Inherited from the commit that adds it, unless it is given. */
  sequence?: number;
}

const CODECS: Record<string, (data: Buffer) => Buffer> = {
  deflate: deflateRawSync,
  snappy: (data) => Buffer.concat([compressSync(data), bigEndian(crc32(data))]),
  zstandard(data) {
    // A frame of one raw block.
    const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0]);
    head.writeUIntLE(data.length * 8 + 1, 6, 3);
    return Buffer.concat([head, data]);
  },
};
export const SYNC = Buffer.from('0123456789abcdef');

const field = (id: number, name: string, type: unknown) => ({ 'field-id': id, name, type: ['null', type] });
const record = (name: string, fields: object[]) => ({ type: 'record', name, fields });
const LIST = record('manifest_file', [
  field(500, 'path', 'string'),
  field(502, 'spec', 'int'),
  field(515, 'sequence', 'long'),
  field(504, 'added', 'int'),
  field(505, 'existing', 'int'),
  field(506, 'deleted', 'int'),
]);
const manifestSchema = (spec: { 'field-id': number }[]) =>
  record('manifest_entry', [
    field(0, 'status', 'int'),
    field(3, 'sequence', 'long'),
    field(
      2,
      'file',
      record('r2', [
        field(134, 'content', 'int'),
        field(100, 'path', 'string'),
        field(101, 'format', 'string'),
        field(
          102,
          'partition',
          record(
            'r102',
            spec.map((one, at) => ({ ...one, name: `p${at}`, type: ['null', 'int', 'string', 'bytes'] })),
          ),
        ),
        field(103, 'rows', 'long'),
        field(131, 'key', 'bytes'),
        field(135, 'equalityIds', { type: 'array', items: 'int' }),
        field(143, 'referenced', 'string'),
        field(144, 'offset', 'long'),
        field(145, 'length', 'long'),
      ]),
    ),
  ]);

/** Writes an Iceberg table by hand, for the states that real writers do not readily give. */
export class IcebergWriter {
  /** What the next metadata file says. A string of digits under a key that ends in `snapshot-id` becomes a number. */
  readonly metadata: Record<string, any>;
  codec = 'deflate';
  /** The files of the current snapshot. */
  live: Entry[] = [];
  /** The last that were written. */
  manifests: string[] = [];
  manifestList = '';
  metadataFile = '';
  private saved = 0;
  private files = 0;

  constructor(
    readonly folder: string,
    fields: object[],
    ...specs: [sourceId: number, transform: string][][]
  ) {
    mkdirSync(join(folder, 'metadata'), { recursive: true });
    this.metadata = {
      'format-version': 2,
      'table-uuid': randomUUID(),
      location: `file://${folder}`,
      properties: {},
      schemas: [{ 'schema-id': 0, type: 'struct', fields }],
      'current-schema-id': 0,
      'partition-specs': [[], ...specs].map((spec, id) => ({
        'spec-id': id,
        fields: spec.map(([source, transform], at) => ({ 'field-id': 1000 + at, 'source-id': source, transform })),
      })),
      'current-snapshot-id': -1,
      snapshots: [],
      'snapshot-log': [],
      refs: {},
    };
  }

  /** `ids` are DuckDB's FIELD_IDS. By default the query's columns have the ids of their namesakes. */
  async data(query: string, rows: number, more: Partial<Entry> = {}, ids?: string): Promise<Entry> {
    const named = this.metadata.schemas
      .at(-1)
      .fields.filter(({ name }: any) => new RegExp(`\\b${name}\\b`).test(query));
    ids ??= `{${named.map(({ name, id }: any) => `${name}: ${id}`).join()}}`;
    const path = join(this.folder, 'data', `${String(this.files++).padStart(3, '0')}.parquet`);
    await writeParquet(path, query, ids && `field_ids ${ids}`);
    return { path: `file://${path}`, rows, ...more };
  }

  positions(file: Entry, rows: number[], more: Partial<Entry> = {}) {
    const query = `select '${file.path}' as file_path, unnest([${rows.join()}])::bigint as pos`;
    const entry = { content: 1, spec: file.spec, partition: file.partition, ...more };
    return this.data(query, rows.length, entry, '{file_path: 2147483546, pos: 2147483545}');
  }

  async vector(file: Entry, rows: number[]): Promise<Entry> {
    await roaring.roaringLibraryInitialize();
    const head = Buffer.from('d1d33964010000000000000000000000', 'hex');
    const data = Buffer.concat([head, new roaring.RoaringBitmap32(rows).serialize('portable')]);
    const path = join(this.folder, 'data', `${this.files++}.puffin`);
    writeFileSync(path, Buffer.concat([Buffer.from('PFA1'), bigEndian(data.length), data, bigEndian(crc32(data))]));
    const blob: Entry['blob'] = [4, data.length + 8];
    return { ...file, path, rows: rows.length, content: 1, format: 'PUFFIN', referenced: file.path, blob };
  }

  /** Gives the snapshot's id, which is past 2^53. Commit n is made n days into 2026. */
  commit(added: Entry[], removed: Entry[] = [], operation = removed.length > 0 ? 'overwrite' : 'append') {
    const { metadata } = this;
    const sequence = (metadata['last-sequence-number'] = (metadata['last-sequence-number'] ?? 0) + 1);
    const id = String(9_000_000_000_000_000_001n - BigInt(sequence));
    const kept = this.live.filter(({ path }) => !removed.some((file) => file.path === path));
    const all = [...kept, ...added];
    const groups = [...new Set(all.map(groupOf))].map((key) => all.filter((file) => groupOf(file) === key));
    const listed = groups.map((files, at) => {
      const spec = files[0]!.spec ?? 0;
      const entries = files.map((file) => ({
        status: added.includes(file) ? 1 : 0,
        sequence: file.sequence ?? null,
        file: {
          content: file.content ?? 0,
          path: file.path,
          format: file.format ?? 'PARQUET',
          partition: Object.fromEntries((file.partition ?? []).map((value, place) => [`p${place}`, value])),
          rows: file.rows,
          key: file.key ?? null,
          equalityIds: file.equalityIds ?? null,
          referenced: file.referenced ?? null,
          offset: file.blob?.[0] ?? null,
          length: file.blob?.[1] ?? null,
        },
      }));
      const path = this.avro(`${sequence}-m${at}`, manifestSchema(metadata['partition-specs'][spec].fields), entries);
      const fresh = entries.filter(({ status }) => status === 1).length;
      return { path, spec, sequence, added: fresh, existing: files.length - fresh, deleted: 0 };
    });
    this.manifests = listed.map(({ path }) => path);
    this.manifestList = this.avro(`snap-${sequence}`, LIST, listed);
    this.live = all.map((file) => ({ sequence, ...file }));

    const ofKind = (content: number) => all.filter((file) => (file.content ?? 0) === content);
    const rowsOf = (content: number) => String(ofKind(content).reduce((sum, file) => sum + file.rows, 0));
    const logged = { 'snapshot-id': id, 'timestamp-ms': Date.UTC(2026, 0, sequence) };
    metadata.snapshots.push({
      ...logged,
      'parent-snapshot-id': metadata['current-snapshot-id'] === -1 ? undefined : metadata['current-snapshot-id'],
      'sequence-number': sequence,
      'schema-id': metadata['current-schema-id'],
      'manifest-list': this.manifestList,
      summary: {
        operation,
        'added-data-files': String(added.filter(({ content }) => !content).length),
        'added-delete-files': String(added.filter(({ content }) => content).length),
        'deleted-data-files': String(removed.filter(({ content }) => !content).length),
        'total-data-files': String(ofKind(0).length),
        'total-delete-files': String(all.length - ofKind(0).length),
        'total-records': rowsOf(0),
        'total-position-deletes': rowsOf(1),
        'total-equality-deletes': rowsOf(2),
      },
    });
    metadata['snapshot-log'].push(logged);
    metadata['current-snapshot-id'] = id;
    this.save();
    return id;
  }

  evolve(fields: object[]) {
    const id = this.metadata.schemas.length;
    this.metadata.schemas.push({ 'schema-id': id, type: 'struct', fields });
    this.metadata['current-schema-id'] = id;
    this.save();
  }

  save(stem = `v${++this.saved}`) {
    this.metadataFile = join(this.folder, 'metadata', `${stem}.metadata.json`);
    writeFileSync(this.metadataFile, JSON.stringify(this.metadata).replaceAll(/(snapshot-id":)"(\d+)"/g, '$1$2'));
    return this.metadataFile;
  }

  /** Each record has a block of its own, as in pyiceberg's manifests. */
  private avro(name: string, schema: object, records: object[]) {
    const text = JSON.stringify(schema);
    const type = typeOf(text);
    const header = typeOf('{"type":"map","values":"string"}').toBuffer({
      'avro.schema': text,
      'avro.codec': this.codec,
    });
    const blocks = records.flatMap((one) => {
      const data = type.toBuffer(one);
      return [Buffer.from([2]), typeOf('"bytes"').toBuffer(CODECS[this.codec]?.(data) ?? data), SYNC];
    });
    const path = join(this.folder, 'metadata', `${name}.avro`);
    writeFileSync(path, Buffer.concat([Buffer.from('Obj\x01'), header, SYNC, ...blocks]));
    return path;
  }
}

const types = new Map<string, avro.Type>();
const typeOf = (text: string) => types.get(text) ?? types.set(text, avro.Type.forSchema(JSON.parse(text))).get(text)!;
const groupOf = ({ spec = 0, content = 0 }: Entry) => `${spec} ${content > 0}`;

function bigEndian(number: number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}
