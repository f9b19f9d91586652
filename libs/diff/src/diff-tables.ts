import { parse } from 'node:path';
import { catalogsIn } from '#config';
import { Engine, zip, type EngineOptions } from '#engine';
import { DiffOptions, DriftlineError, parseInput, problemOf, settingsUsed, tableDiffOf } from '#model';
import type { TableDiff, TablePin, TableSide } from '#model';
import type { Inspector } from '#query';
import { describeTable, operationsBetween, ownNameOf, pinTable, summarizeTables, withoutCredentials } from '#sources';
import type { Summaries, Table } from '#sources';
import { compareOnChosenEngine } from './compare-tables.js';
import { compareSummaries } from './metadata-diff.js';
import { sideOf } from './side.js';

export type DiffTablesOptions = DiffOptions &
  EngineOptions & {
    name?: string;
    /** A config file, for its catalogs alone. */
    config?: string;
  };

/** An open table, and the reference that a user gave for it. */
export interface NamedTable {
  reference: string;
  table: Table;
}

const VERSION_SUFFIX = /@(v\d+|-\d+|\d{4}-\d\d-\d\d[^@/\\]*)$/;
/** A metadata file stands for a version of the table above it. */
const METADATA_SUFFIX = /[/\\]metadata[/\\][^/\\]+\.metadata\.json(\.gz)?$/;

/**
 * Compares two tables, each a reference such as `orders.parquet` or `orders@v12`. A fault in a table or an option
 * gives the status `error`; only an abort or a bug rejects.
 */
export async function diffTables(left: string, right: string, options: DiffTablesOptions = {}): Promise<TableDiff> {
  const { name: givenName, config: file, memoryLimit, signal, ...diffOptions } = options;
  let name = givenName ?? tableNameOf(right);
  try {
    validateOptions(diffOptions);
    const config = { catalogs: await catalogsIn(file) };
    return await Engine.with({ memoryLimit, signal, config }, async (engine) => {
      if (diffOptions.metadataOnly) {
        const found = await summarizeTables(engine, [left, right]);
        name = givenName ?? nameOfPinned(found.summaries[1]!.table.pin);
        return compareMetadata(engine, name, [left, right], found, diffOptions);
      }
      const [before, after] = await openReferences(engine, [left, right]);
      name = givenName ?? nameOfPinned(after!.table.pin);
      return compareReferences(engine, name, before!, after!, diffOptions);
    });
  } catch (error) {
    if (!(error instanceof DriftlineError) || signal?.aborted) throw error;
    return tableDiffOf({ name, status: 'error', error: problemOf(error) });
  }
}

/**
 * All are pinned before any is opened, which may take long. A server's table is left `inPlace`, and where there are
 * several it is not counted: whatever compares them does that.
 */
export async function openReferences(engine: Engine, references: string[]): Promise<NamedTable[]> {
  const pins = [];
  for (const reference of references) pins.push(await pinTable(engine, reference));
  const opened = [];
  for (const [reference, pin] of zip(references, pins))
    opened.push({ reference, table: await describeTable(engine, pin, pins.length === 1) });
  return opened;
}

export async function compareReferences(
  engine: Engine,
  name: string,
  left: NamedTable,
  right: NamedTable,
  options: DiffOptions,
  inspect?: Inspector,
): Promise<TableDiff> {
  const diff = await compareOnChosenEngine(engine, name, left.table, right.table, options, { inspect });
  return {
    ...diff,
    left: namedSide(left, diff.left ?? undefined),
    right: namedSide(right, diff.right ?? undefined),
    operations: await operationsBetween(engine, left.table.pin, right.table.pin, {
      withParameters: !options.mask?.length,
    }),
  };
}

/** As `compareReferences`, from logs and footers alone. */
export async function compareMetadata(
  engine: Engine,
  name: string,
  references: string[],
  found: Summaries,
  options: DiffOptions,
): Promise<TableDiff> {
  const diff = await compareSummaries(engine, name, found, options);
  const [left = null, right = null] = zip(references, [diff.left, diff.right]).map(
    ([reference, side]) => side && sideCalled(reference, side),
  );
  return { ...diff, left, right, settings: settingsUsed(options, 'metadata') };
}

/** A side under the name that the user gave it, less its version. */
export function namedSide({ reference, table }: NamedTable, side: TableSide = sideOf(table)): TableSide {
  return sideCalled(reference, { ...side, uri: table.pin.name ?? table.pin.uri });
}

/** The same, for a side whose `uri` is still its pin's. */
export function sideCalled(reference: string, side: TableSide): TableSide {
  // A path that exists wins over `@`, and then the pin's address keeps the suffix.
  const suffix = (side.version === null ? undefined : /@[^@]+$/.exec(reference)?.[0]) ?? '';
  return {
    ...side,
    uri: withoutCredentials(
      side.uri.includes(suffix.replace(/[/\\].*/s, '')) ? reference : reference.slice(0, -suffix.length),
    ),
  };
}

const nameOfPinned = ({ name, uri }: TablePin): string => (name === undefined ? tableNameOf(uri) : ownNameOf(name));

/** `orders` for `lake/orders.parquet`, `lake/orders@v3` and `shop.duckdb#main.orders`. */
export function tableNameOf(reference: string): string {
  const inDatabase = /(?:\.(?:duckdb|ddb|db)|^(?:postgres(?:ql)?|trino):\/\/.*)#(?:.*\.)?"?([^"]+)"?$/.exec(
    reference,
  )?.[1];
  return (
    inDatabase ??
    parse(withoutCredentials(reference).replace(VERSION_SUFFIX, '').replace(METADATA_SUFFIX, '').replace(/\.gz$/, ''))
      .name
  );
}

// The parsed copy is not used, since zod leaves a column named `__proto__` out of a record.
export function validateOptions(options: DiffOptions): void {
  parseInput(DiffOptions, options, ({ message }) => new DriftlineError('invalid_option', `In the options, ${message}`));
}
