import { codeOf, DriftlineError, groupBy } from '#model';
import { isFolder, joinLocation, listEntries, readObject, resolveLocation, statObject } from '#storage';
import type { CatalogEntry } from '../../../catalogs/catalog.js';
import { tableNotFound } from '../../../missing-table.js';
import { missingObject } from './errors.js';
import { placeTable, tableAt, type IcebergTable } from './table-files.js';
import { parseMetadata } from './table-metadata.js';

export const METADATA_FOLDER = 'metadata';
export const METADATA_FILE = /(\.gz)?\.metadata\.json(\.gz)?$/;
const HINT = 'version-hint.text';

/** Whether this is a table's folder, or one of its metadata files. */
export async function isIcebergTable(uri: string): Promise<boolean> {
  if (await isMetadataFile(uri)) return true;
  return (await metadataFiles(joinLocation(uri, METADATA_FOLDER))).length > 0;
}

/** The table as this metadata file describes it, or its catalog, or else the current one of this folder. */
export async function loadTable(uri: string, entry?: CatalogEntry): Promise<IcebergTable> {
  if (entry?.metadata) {
    const { text, location = `${METADATA_FOLDER}/catalog.metadata.json` } = entry.metadata;
    const file = resolveLocation(uri, location);
    return placeTable(await parseMetadata(Buffer.from(text), file), file, uri);
  }
  if (await isMetadataFile(uri)) return { ...(await tableAt(uri)), isNamed: true };
  const folder = joinLocation(uri, METADATA_FOLDER);
  // A writer adds its file before it changes the hint, so the hint is read first.
  const hint = await hintIn(folder);
  const files = await metadataFiles(folder);
  if (files.length === 0) throw tableNotFound(uri);
  const ambiguous = (reason: string): DriftlineError =>
    new DriftlineError(
      'ambiguous_table',
      `Cannot tell which metadata file of the Iceberg table ${uri} is the current one: ${reason}. Name that file, or name the table through its catalog.`,
    );

  const hinted = files.filter(({ stem, number }) => stem === hint || (/^\d+$/.test(hint) && number === Number(hint)));
  if (/^v?\d/.test(hint) && hinted.length === 0) throw missingObject(`${folder}/${hint}, which ${HINT} names,`);
  if (hinted.length === 1 && hinted[0]!.naming === 'other') return tableAt(hinted[0]!.location, uri);
  const series = hinted.length > 0 ? files.filter(({ naming }) => naming !== 'other') : files;
  const stranger = series.slice(1).find(({ naming }) => naming !== files[0]!.naming || naming === 'other');
  if (stranger) throw ambiguous(`${files[0]!.name} and ${stranger.name} are not numbered in one series`);

  // A hint may lag behind, so it only settles a tie.
  const tied = files.filter(({ number }) => number === files[0]!.number);
  const [newest, rival] = tied.some((file) => hinted.includes(file)) ? hinted : tied;
  if (rival) throw ambiguous(`${newest!.name} and ${rival.name} have the same number`);
  const table = await tableAt(newest!.location, uri);
  if (newest!.naming === 'counter' || hinted.includes(newest!)) return table;

  // A table that was dropped can leave files with higher numbers than those of the one that took its folder.
  const shared = [...groupBy(series, ({ number }) => number).values()].findLast((group) => group.length > 1) ?? [];
  for (const { name, location } of new Set([series.at(-1)!, ...shared, ...hinted])) {
    const other = location === newest!.location ? table : await tableAt(location, uri).catch(unlessUnreadable);
    if (other && other.metadata.tableId !== table.metadata.tableId) {
      throw ambiguous(`${newest!.name} and ${name} are of two tables`);
    }
  }
  return table;
}

export interface MetadataFile {
  name: string;
  location: string;
  stem: string;
  /** `v3` is a counter, which a file system keeps unique. A catalog writes `00003-uuid`, and may have refused it. */
  naming: 'counter' | 'catalog' | 'other';
  number: number;
}

/** The metadata files that lie directly in a folder, the highest number first. */
export async function metadataFiles(folder: string): Promise<MetadataFile[]> {
  const entries = (await isFolder(folder)) ? await listEntries(folder) : [];
  return entries
    .filter((entry) => !entry.isFolder && METADATA_FILE.test(entry.path) && !/^[._]/.test(entry.path))
    .map(({ path: name }): MetadataFile => {
      const stem = name.replace(METADATA_FILE, '');
      const isUuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(stem);
      const [, counter, catalog] = (isUuid ? null : /^(?:v(\d+)$|(\d+)(?:-|$))/.exec(stem)) ?? [];
      const naming = counter ? 'counter' : catalog ? 'catalog' : 'other';
      return { name, location: joinLocation(folder, name), stem, naming, number: Number(counter ?? catalog ?? -1) };
    })
    .sort((a, b) => b.number - a.number);
}

/** For a file that a writer may have removed, or left unfinished. */
export function unlessUnreadable(error: unknown): undefined {
  if (!['data_file_missing', 'corrupt_file'].includes(codeOf(error) ?? '')) throw error;
  return undefined;
}

async function isMetadataFile(uri: string): Promise<boolean> {
  return METADATA_FILE.test(uri) && (await statObject(uri)) !== undefined;
}

/** Empty where there is none. */
async function hintIn(folder: string): Promise<string> {
  const bytes = await readObject(joinLocation(folder, HINT)).catch(unlessUnreadable);
  return bytes?.toString('utf8', 0, 256).trim().replace(METADATA_FILE, '') ?? '';
}
