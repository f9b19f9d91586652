import pLimit from 'p-limit';
import { columnMapping, deltaColumns, liveSource, namedSource, readVersion, summarize, vectorId } from './log/index.js';
import { requireWithinFile } from './log/index.js';
import type { DeltaSource, VersionSummary } from './log/index.js';
import type { Engine } from '#engine';
import { inPathOrder } from '#storage';
import { chosenVersion, type DeltaPin } from './delta-pin.js';
import type { CatalogEntry } from '../../catalogs/catalog.js';
import { fileLabel } from '../../folder/file-label.js';
import { readFooter } from '../../stored/footer.js';
import type { VersionChoice } from '../../reference.js';
import type { LogSummaries, LogSummary } from '../../versions.js';

const OPEN_FILES = 16;

/** Versions of one table, from one listing of its log. Only a file with no statistics is touched. */
export async function summarizeDelta(
  engine: Engine,
  uri: string,
  choices: VersionChoice[],
  entry?: CatalogEntry,
): Promise<LogSummaries> {
  const source = await (choices.some(({ by }) => by === 'time') ? liveSource : namedSource)(uri, entry?.tail);
  const versions = [];
  for (const choice of choices) versions.push(await chosenVersion(engine, source, choice));
  const logged = await summarize(engine, source, versions);
  const footers: Footers = new Map();
  const summaries = [];
  for (const summary of logged.summaries) summaries.push(await completed(engine, source, summary, footers));
  return { summaries, passage: logged.passage };
}

type Footers = Map<string, { rows: number; bytes: number }>;

async function completed(
  engine: Engine,
  source: DeltaSource,
  { version, protocol, metadata, totals, uncounted }: VersionSummary,
  footers: Footers,
): Promise<LogSummary> {
  const { uri } = source;
  const pin: DeltaPin = { format: 'delta', uri, tableId: metadata.id, version };
  const mapping = columnMapping(uri, protocol, metadata);
  const columns = deltaColumns(uri, metadata, mapping).map((column) =>
    mapping === 'none' ? column : { ...column, id: `${metadata.id} ${column.stored.name}`, idType: column.stored.type },
  );
  const limit = pLimit(OPEN_FILES);
  const counted = await limit
    .map(inPathOrder(uncounted), async ({ path, deleted }) => {
      engine.signal?.throwIfAborted();
      const { rows, bytes } = footers.get(path) ?? (await readFooter(source.locate(path), fileLabel(pin, path)));
      footers.set(path, { rows, bytes });
      return { path, deleted, rows, bytes };
    })
    .finally(() => limit.clearQueue());
  for (const { path, deleted, rows } of counted) requireWithinFile(fileLabel(pin, path), deleted, rows);
  return {
    pin,
    columns,
    rows: counted.reduce((sum, { rows, deleted }) => sum + rows - deleted, totals.rows),
    files: totals.files + counted.length,
    bytes: counted.reduce((sum, { bytes }) => sum + bytes, totals.bytes),
    async fileIdentities() {
      const { files } = await readVersion(engine, source, version);
      const identities = files.map(({ path, vector, partitionValues }) => {
        // A vector with a relative path is another one in another table.
        const home = vector?.storageType === 'u' ? uri : '';
        const partition = Object.keys(partitionValues).sort();
        const values = partition.map((key) => partitionValues[key] || null);
        return JSON.stringify([source.locate(path), home, vectorId(vector), partition, values]);
      });
      return identities.sort();
    },
  };
}
