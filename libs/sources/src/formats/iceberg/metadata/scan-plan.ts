import pLimit from 'p-limit';
import { counted, groupBy, requireWithinLimit } from '#model';
import { resolveLocation } from '#storage';
import { corruptObject, unsupportedFeature } from './errors.js';
import { entriesOf, manifestsOf, type Manifest, type ManifestEntry } from './manifests.js';
import type { IcebergTable } from './table-files.js';
import type { Snapshot } from './table-metadata.js';

/** A data file of a snapshot, with the delete files that may remove rows of it. */
export interface ScanFile extends ManifestEntry {
  /** From the table's folder, or absolute. */
  path: string;
  /** One deletion vector, or any number of position delete files. */
  positionDeletes: ManifestEntry[];
  /** Files of one partition and sequence number share this list. */
  equalityDeletes: ManifestEntry[];
}

export const OPEN_FILES = 16;

/** The spec's "Scan Planning". A caller that plans many snapshots can pass a `read` that remembers manifests. */
export async function planScan(
  table: IcebergTable,
  snapshot: Snapshot | undefined,
  signal?: AbortSignal,
  read: typeof entriesOf = entriesOf,
): Promise<{ manifests: Manifest[]; files: ScanFile[] }> {
  if (!snapshot) return { manifests: [], files: [] };
  const manifests = await manifestsOf(table, snapshot);
  const limit = pLimit(OPEN_FILES);
  let dataFiles = 0;
  const lists = await limit
    .map(manifests, async (manifest) => {
      signal?.throwIfAborted();
      const entries = (await read(table, manifest)).filter(({ status }) => status !== 'deleted');
      requireWithinLimit(table.uri, 'files', (dataFiles += entries.filter(isData).length));
      return entries;
    })
    .finally(() => limit.clearQueue());
  const live = lists.flat();
  const [data, deletes] = [live.filter(isData), live.filter((entry) => !isData(entry))];
  const list = typeof snapshot.manifests === 'string' ? table.pathOf(snapshot.manifests) : table.metadataLocation;
  const label = resolveLocation(table.uri, list);
  requireWhole(label, snapshot, data, 'data', ['records']);
  requireWhole(label, snapshot, deletes, 'delete', ['position-deletes', 'equality-deletes']);
  const foreign = live.find(({ format, blob }) => format !== 'PARQUET' && !blob);
  if (foreign)
    throw unsupportedFeature(table.uri, `${foreign.format} files, such as ${table.pathOf(foreign.recorded)}`);

  const positions = deletes.filter(({ content }) => content === 'positions');
  const byFile = groupBy(positions, ({ referenced }) => referenced);
  const byPartition = groupBy(byFile.get(undefined) ?? [], partitionKey);
  const equalities = groupBy(
    deletes.filter(({ content }) => content === 'equality'),
    (entry) => (isGlobal(table, entry) ? '' : partitionKey(entry)),
  );
  const shared = new Map<string, ManifestEntry[]>();
  const paths = new Set<string>();
  const files = data.map((file): ScanFile => {
    const [path, partition] = [table.pathOf(file.recorded), partitionKey(file)];
    if (paths.has(path)) throw corruptObject(label, `its manifests list the data file ${path} twice`);
    paths.add(path);
    const candidates = [...(byFile.get(file.recorded) ?? []), ...(byPartition.get(partition) ?? [])];
    const applying = candidates.filter(({ sequence }) => sequence >= file.sequence);
    const vectors = applying.filter(({ blob }) => blob);
    if (vectors.length > 1) throw corruptObject(label, `its manifests give ${path} more than one deletion vector`);
    const age = `${file.sequence} ${partition}`;
    const equalityDeletes =
      shared.get(age) ??
      ['', partition].flatMap((scope) => equalities.get(scope) ?? []).filter((one) => one.sequence > file.sequence);
    shared.set(age, equalityDeletes);
    return { ...file, path, positionDeletes: vectors.length > 0 ? vectors : applying, equalityDeletes };
  });
  return { manifests, files };
}

/** Each delete file that applies to any of these, once. */
export function deletesOf(files: ScanFile[], kind: 'positionDeletes' | 'equalityDeletes'): ManifestEntry[] {
  const deletes = new Set<ManifestEntry>();
  for (const list of new Set(files.map((file) => file[kind]))) for (const entry of list) deletes.add(entry);
  return [...deletes];
}

/** Equal for two files of one spec and partition, whatever the transforms, and also after a type was widened. */
export function partitionKey({ specId, partition }: ManifestEntry): string {
  const texts = partition.map((value) => {
    if (Buffer.isBuffer(value)) return value.toString('hex');
    return value === null ? null : Object.is(value, -0) ? '-0' : String(value);
  });
  return JSON.stringify([specId, texts]);
}

/** Whether an equality delete applies in every partition. */
export function isGlobal({ metadata }: IcebergTable, { specId }: ManifestEntry): boolean {
  return metadata.specs.get(specId)!.every(({ transform }) => transform === 'void');
}

const isData = ({ content }: ManifestEntry): boolean => content === 'data';

/**
 * Only the snapshot's summary shows a manifest list that was cut where a block ends. Writers have been known to get
 * one total wrong, so both files and rows must be short.
 */
function requireWhole(
  label: string,
  { summary }: Snapshot,
  found: ManifestEntry[],
  kind: string,
  rows: string[],
): void {
  const least = (what: string): number => Number(summary[`total-${what}`] ?? summary[`added-${what}`] ?? 0);
  const files = least(`${kind}-files`);
  const missingRows = rows.reduce((sum, what) => sum + least(what), 0) - found.reduce((sum, one) => sum + one.rows, 0);
  if (found.length < files && missingRows > 0) {
    const reason = `it or a manifest is cut short, with ${counted(found.length, `${kind} file`)} of the snapshot's ${files}`;
    throw corruptObject(label, reason);
  }
}
