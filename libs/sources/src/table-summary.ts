import type { Engine } from '#engine';
import { DriftlineError } from '#model';
import { underName } from './catalogs/names.js';
import { withoutCredentials } from './database/credentials.js';
import { openTable, pinTable } from './open-table.js';
import { sourceOf } from './sources.js';
import { versionedReference, type VersionedReference } from './table-versions.js';
import type { Table } from './table.js';
import type { LogSummary, Passage } from './versions.js';

/** What is known of a table without its rows: from a log, or from its files' footers. */
export type TableSummary = { from: 'log'; table: LogSummary } | { from: 'footers'; table: Table };

export interface Summaries {
  summaries: TableSummary[];
  /** Set where the references are versions of one table. */
  passage?: Passage;
}

export async function summarizeTables(engine: Engine, references: string[], baseFolder?: string): Promise<Summaries> {
  async function fromLog(
    { versions, uri, name, entry }: VersionedReference,
    all: VersionedReference[],
  ): Promise<Summaries> {
    const choices = all.map(({ choice }) => choice);
    const { summaries, passage } = await underName(name, versions.summarize(engine, uri, choices, entry));
    return {
      summaries: summaries.map((table) => ({ from: 'log', table: { ...table, pin: { ...table.pin, name } } })),
      passage,
    };
  }
  const versioned = await Promise.all(references.map((one) => versionedReference(engine, one, baseFolder)));
  const [first] = versioned;
  if (first && versioned.every((one): one is VersionedReference => one?.uri === first.uri && one.name === first.name))
    return fromLog(first, versioned);
  const summaries: TableSummary[] = [];
  for (const [index, reference] of references.entries()) {
    const one = versioned[index];
    summaries.push(
      ...(one ? (await fromLog(one, [one])).summaries : [await fromFooters(engine, reference, baseFolder)]),
    );
  }
  return { summaries };
}

async function fromFooters(engine: Engine, reference: string, baseFolder?: string): Promise<TableSummary> {
  const pin = await pinTable(engine, reference, { baseFolder });
  if (sourceOf(pin).rowsIn === 'columnar') return { from: 'footers', table: await openTable(engine, pin) };
  throw new DriftlineError(
    'invalid_option',
    `--metadata-only needs a Delta log, Iceberg manifests or Parquet footers, and ${withoutCredentials(reference)} has none of them. Leave the option out.`,
  );
}
