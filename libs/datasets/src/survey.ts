import { basename } from 'node:path';
import { keyOf } from '#diff';
import { profileTable } from '#profile';
import { Engine, type EngineOptions } from '#engine';
import { DriftlineError, problemOf, type Profile } from '#model';
import { isFolder, listEntries } from '#storage';
import { isTableFile, openTable, pinTable, versionsAt } from '#sources';
import { folderDataset, PART_NAME } from './dataset.js';

/** A table that was found, with what its config might say. */
export interface SurveyedTable {
  name: string;
  reference: string;
  rows: number | null;
  key: string[] | null;
  /** Columns that look as if every run writes them anew. */
  volatile: string[];
  error: string | null;
}

const VOLATILE_NAME =
  /^_*(load(ed)?|ingest(ed|ion)?|extract(ed)?|process(ed)?|sync(ed)?|etl|elt|batch|run|dbt_updated|fivetran_synced|airbyte_(emitted|extracted)|dlt(_load)?)(_?(at|on|ts|time|timestamp|id))$|^_fivetran_synced$/i;

/** Finds the tables under a folder. One that cannot be read is listed with its error. */
export async function surveyTables(
  folder: string,
  options: EngineOptions & { onTable?: (name: string) => void },
): Promise<SurveyedTable[]> {
  const surveyed = [];
  for (const [name, reference] of await tablesUnder(folder)) {
    options.onTable?.(name);
    const facts = await Engine.with(options, (engine) => factsOf(engine, reference)).catch((error: unknown) => {
      if (!(error instanceof DriftlineError) || options.signal?.aborted) throw error;
      return { rows: null, key: null, volatile: [], error: problemOf(error).message };
    });
    surveyed.push({ name, reference, ...facts });
  }
  if (surveyed.length > 0) return surveyed;
  throw new DriftlineError(
    'table_not_found',
    `There are no Parquet, Delta, Iceberg or CSV tables under ${folder}. Name the folder that has them.`,
  );
}

/** A lake's folder such as `gold` holds tables with names of their own, where a table's folder holds numbered parts. */
async function tablesUnder(folder: string): Promise<Map<string, string>> {
  if (await versionsAt(folder)) return new Map([[basename(folder), folder]]);
  const found = new Map<string, string>();
  for (const [name, { reference }] of (await folderDataset(folder)).tables) {
    const entries = (await isFolder(reference)) ? await listEntries(reference) : [];
    const files = entries.filter(({ path }) => isTableFile(path));
    const isOneTable = files.length === 0 || entries.some((entry) => entry.isFolder || PART_NAME.test(entry.path));
    if (isOneTable) found.set(name, reference);
    else
      for (const [inner, table] of (await folderDataset(reference)).tables)
        found.set(`${name}/${inner}`, table.reference);
  }
  const shortNames = [...found.keys()].map((name) => basename(name));
  const isUnique = (name: string): boolean => shortNames.indexOf(name) === shortNames.lastIndexOf(name);
  return new Map([...found].map(([name, reference]) => [isUnique(basename(name)) ? basename(name) : name, reference]));
}

async function factsOf(engine: Engine, reference: string): Promise<Omit<SurveyedTable, 'name' | 'reference'>> {
  const table = await openTable(engine, await pinTable(engine, reference));
  const volatile = volatileColumns(await profileTable(engine, table, {}));
  return { rows: table.rows, key: await keyOf(engine, table, volatile), volatile, error: null };
}

/** Those named like a load's stamp, and timestamps that are the same in many rows. */
function volatileColumns({ rows, columns }: Profile): string[] {
  return columns
    .filter(
      ({ name, type, distinct, nulls }) =>
        VOLATILE_NAME.test(name) || (type.kind === 'timestamp' && distinct === 1 && rows - nulls >= 10),
    )
    .map(({ name }) => name);
}
