import type { Engine } from '#engine';
import { resolveLocation } from '#storage';
import type { VersionChoice } from '../../reference.js';
import type { LogSummaries, LogSummary } from '../../versions.js';
import { passageOf } from './ancestry.js';
import { chosenState, pinOf, type IcebergState } from './iceberg-pin.js';
import { openIcebergFiles } from './iceberg-table.js';
import { fileIdentities } from './file-identities.js';
import { planScan, type ScanFile } from './metadata/scan-plan.js';
import { columnOf, schemaOf } from './metadata/schema.js';
import type { IcebergTable } from './metadata/table-files.js';

/** Snapshots of one table, from its manifests. */
export async function summarizeIceberg(
  engine: Engine,
  table: IcebergTable,
  choices: VersionChoice[],
): Promise<LogSummaries> {
  const states = choices.map((choice) => chosenState(table, choice));
  const summaries = [];
  for (const state of states) summaries.push(await summaryOf(engine, table, state));
  return { summaries, passage: passageOf(table.metadata, states[0]?.snapshot, states.at(-1)?.snapshot) };
}

async function summaryOf(engine: Engine, table: IcebergTable, state: IcebergState): Promise<LogSummary> {
  const pin = pinOf(table, state);
  const { files } = await planScan(table, state.snapshot, engine.signal);
  const uncounted = files.filter((file) => !isCounted(file));
  const read = uncounted.length > 0 ? await openIcebergFiles(engine, pin, table, state.schemaId, uncounted) : undefined;
  return {
    pin,
    columns: schemaOf(table, state.schemaId).map((field) => ({ ...columnOf(table, field), stored: field.stored })),
    rows: files
      .filter(isCounted)
      .reduce((sum, { rows, positionDeletes }) => sum + rows - (positionDeletes[0]?.rows ?? 0), read?.rows ?? 0),
    files: files.length,
    bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
    async fileIdentities() {
      // Another table, or another metadata file of this one, may read the same files differently.
      const { tableId, properties } = table.metadata;
      const reading = [tableId, properties['schema.name-mapping.default']];
      const identityOf = fileIdentities();
      return files
        .map((file) => JSON.stringify([resolveLocation(table.uri, file.path), reading, identityOf(file)]))
        .sort();
    },
  };
}

/** A vector's count is exact. A delete file may name a row twice, or rows that are not there. */
function isCounted({ positionDeletes, equalityDeletes }: ScanFile): boolean {
  return equalityDeletes.length === 0 && positionDeletes.every(({ blob }) => blob);
}
