import { isDeltaTable, type Passage } from './formats/delta/log/index.js';
import type { Engine } from '#engine';
import { DriftlineError } from '#model';
import { exists, resolveLocation } from '#storage';
import { isPostgresUrl, withoutCredentials } from './database/credentials.js';
import { summarizeDelta, type DeltaSummary } from './formats/delta/delta-summary.js';
import { openTable, pinTable } from './open-table.js';
import { LATEST, splitVersion, type VersionChoice } from './reference.js';
import type { Table } from './table.js';

/** What is known of a table without its rows: from a Delta log, or from Parquet footers. */
export type TableSummary = { from: 'log'; table: DeltaSummary } | { from: 'footers'; table: Table };

export interface Summaries {
  summaries: TableSummary[];
  /** Set where the references are versions of one Delta table. */
  passage?: Passage;
}

export async function summarizeTables(engine: Engine, references: string[]): Promise<Summaries> {
  const deltas = await Promise.all(references.map(deltaReference));
  const [first] = deltas;
  if (first && deltas.every((delta) => delta?.uri === first.uri)) {
    const choices = deltas.map((delta) => delta!.choice);
    const { summaries, passage } = await summarizeDelta(engine, first.uri, choices);
    return { summaries: summaries.map((table) => ({ from: 'log', table })), passage };
  }
  const summaries: TableSummary[] = [];
  for (const [index, delta] of deltas.entries()) {
    if (!delta) summaries.push({ from: 'footers', table: await parquetTable(engine, references[index]!) });
    else
      summaries.push({ from: 'log', table: (await summarizeDelta(engine, delta.uri, [delta.choice])).summaries[0]! });
  }
  return { summaries };
}

/** The Delta table and version that a reference names, without reading its log. Undefined for any other table. */
export async function deltaReference(reference: string): Promise<{ uri: string; choice: VersionChoice } | undefined> {
  if (isPostgresUrl(reference)) return undefined;
  const split = splitVersion(reference);
  const versioned = split && !(await exists(resolveLocation('.', reference))) ? split : undefined;
  const uri = resolveLocation('.', versioned?.path ?? reference);
  return (await isDeltaTable(uri)) ? { uri, choice: versioned?.choice ?? LATEST } : undefined;
}

async function parquetTable(engine: Engine, reference: string): Promise<Table> {
  const pin = await pinTable(engine, reference);
  if (pin.format === 'parquet') return openTable(engine, pin);
  throw new DriftlineError(
    'invalid_option',
    `--metadata-only needs a Delta log or Parquet footers, and ${withoutCredentials(reference)} has neither. Leave the option out.`,
  );
}
