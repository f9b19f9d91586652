import pLimit from 'p-limit';
import {
  catalogFeature,
  copiedSource,
  isDeltaTable,
  liveSource,
  operations,
  pinObject,
  readHead,
  readVersion,
  requireReadable,
  vectorPath,
  versionAt,
} from './log/index.js';
import type { DeltaSource, DeltaVersion } from './log/index.js';
import type { Engine } from '#engine';
import { codeOf, DriftlineError, type Operation, type PinnedFile, type TablePin } from '#model';
import { exists } from '#storage';
import type { CatalogEntry } from '../../catalogs/catalog.js';
import { entryOf } from '../../catalogs/named-tables.js';
import { tableNotFound } from '../../missing-table.js';
import type { VersionChoice } from '../../reference.js';

export type DeltaPin = TablePin & {
  tableId: string;
  version: number;
  /** A reader that does not ask the table's catalog cannot read this version. */
  catalogManaged?: true;
};

const OPEN_FILES = 16;
const GONE = ['table_not_found', 'table_replaced', 'delta_version_not_found', 'delta_log_cleaned'];

export async function pinDelta(
  engine: Engine,
  uri: string,
  choice: VersionChoice,
  entry?: CatalogEntry,
): Promise<DeltaPin> {
  const source = await liveSource(uri, entry?.tail);
  const version = await chosenVersion(engine, source, choice);
  const { protocol, metadata } = await readHead(engine, source, version);
  requireReadable(source, protocol);
  return { format: 'delta', uri, tableId: metadata.id, version, ...(entry?.tail && { catalogManaged: true }) };
}

/** The version that a pin names, once it is sure that the table is still the one that was pinned. */
export async function pinnedVersion(engine: Engine, pin: DeltaPin): Promise<DeltaVersion & { source: DeltaSource }> {
  const source = await sourceOf(engine, pin);
  const state = await readVersion(engine, source, pin.version).catch(async (error: unknown) => {
    if (!GONE.includes(codeOf(error) ?? '') || pin.files) throw error;
    const { metadata } = await readHead(engine, source, source.log.latest);
    throw metadata.id === pin.tableId ? error : tableReplaced(pin);
  });
  if (state.metadata.id !== pin.tableId) throw tableReplaced(pin);
  return { ...state, source };
}

export async function deltaFiles(engine: Engine, pin: DeltaPin): Promise<PinnedFile[]> {
  const { source, logPaths, files } = await pinnedVersion(engine, pin);
  const vectors = files.flatMap(({ vector }) => (vector && vectorPath(source, vector)) ?? []);
  const paths = new Set([...logPaths, ...files.map((file) => file.path), ...vectors]);
  return pLimit(OPEN_FILES).map(paths, (path) => pinObject(source, path));
}

/** Read from the table's own log, so there are none once the table has been dropped or replaced. */
export async function deltaOperations(engine: Engine, left: DeltaPin, right: DeltaPin): Promise<Operation[]> {
  if (left.uri !== right.uri || left.tableId !== right.tableId || left.version === right.version) return [];
  const [after, last] = [Math.min(left.version, right.version), Math.max(left.version, right.version)];
  try {
    const source = await sourceOf(engine, { ...(left.name ? left : right), files: undefined });
    const { metadata } = await readHead(engine, source, last);
    return metadata.id === left.tableId ? await operations(source, after, last) : [];
  } catch (error) {
    if (GONE.includes(codeOf(error) ?? '')) return [];
    throw error;
  }
}

/** Refuses a choice whose answer would be another if a commit that is not yet in the log stands. */
export async function chosenVersion(engine: Engine, source: DeltaSource, choice: VersionChoice): Promise<number> {
  const { uri, log, unpublished } = source;
  await requireCatalogInStep(engine, source);
  const version = await publishedVersion(engine, source, choice);
  const isSettled = choice.by === 'number' ? version <= log.latest : choice.by === 'time' && version < log.latest;
  if (unpublished === undefined || isSettled) return version;
  requireReadable(source, (await readHead(engine, source, log.latest)).protocol);
  throw new DriftlineError(
    'unsupported_delta_feature',
    `The Delta table ${uri} uses coordinatedCommits, and its version ${unpublished} is not in the log yet. ` +
      `Try again once the coordinator has published it, or name the last published version: ${uri}@v${log.latest}.`,
  );
}

/** Until a version hands its commits to the catalog, those that follow it in the log stand whatever the catalog says. */
async function requireCatalogInStep(engine: Engine, source: DeltaSource): Promise<void> {
  const { uri, log, passedOver } = source;
  if (passedOver === undefined || catalogFeature((await readHead(engine, source, log.latest)).protocol)) return;
  throw new DriftlineError(
    'catalog_failed',
    `The catalog says that it manages the commits of ${uri}, and that the latest is ${log.latest}. But that version is not ` +
      `catalog-managed, and the log goes on to ${passedOver}. Correct the table's properties in the catalog.`,
  );
}

async function publishedVersion(engine: Engine, source: DeltaSource, choice: VersionChoice): Promise<number> {
  if (choice.by === 'number') return Number(choice.digits);
  if (choice.by === 'name') {
    const message = `"@${choice.name}" is not a version of ${source.uri}. Write one as @v12, @-1 or @2026-12-01T00:00:00Z.`;
    throw new DriftlineError('invalid_reference', message);
  }
  if (choice.by === 'stepsBack') return source.log.latest - choice.steps;
  return versionAt(source, (await readHead(engine, source, source.log.latest)).metadata, choice.timeMs);
}

/** A table that was pinned by its name is read where its catalog now has it. */
export async function sourceOf(engine: Engine, pin: DeltaPin): Promise<DeltaSource> {
  if (pin.files) return copiedSource(pin.uri, pin.files);
  const { location = pin.uri, tail } = (await entryOf(engine, pin)) ?? {};
  if (await isDeltaTable(location)) return liveSource(location, tail);
  throw (await exists(location)) ? tableReplaced(pin) : tableNotFound(location);
}

function tableReplaced({ uri, version }: DeltaPin): DriftlineError {
  return new DriftlineError(
    'table_replaced',
    `The Delta table at ${uri} was dropped and written anew, so version ${version} of the earlier one is gone. ` +
      'Set "snapshot: copy" to keep the rows of a table that is recreated.',
  );
}
