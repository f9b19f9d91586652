import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '#engine';
import { columnMap, diffSchemas, DriftlineError, requireColumns } from '#model';
import { schemaChanged, schemaDetails, summaryOf, tableDiffOf } from '#model';
import type { ColumnMap, DiffOptions, Schema, TableDiff, TableSide } from '#model';
import { typeColumns, versionName, withoutParameters } from '#sources';
import type { Column, LoggedColumn, LogSummary, Passage, Summaries, TableSummary } from '#sources';
import { renamedStorage } from './compared-tables.js';
import { withDeclaredRenames, withRenamedFields } from './declared-renames.js';
import { sideOf } from './side.js';

/** Compares two tables by what their logs or footers say. No row is read. */
export async function compareSummaries(
  engine: Engine,
  name: string,
  { summaries, passage }: Summaries,
  options: DiffOptions,
): Promise<TableDiff> {
  requireNoRowsNeeded(options);
  const [asLogged, after] = summaries as [TableSummary, TableSummary];
  const fields = withRenamedFields(asLogged.table, after.table.columns);
  const before = { ...asLogged, table: fields.table } as TableSummary;
  const schemaOf = ({ table }: TableSummary): Schema => ({ uri: table.pin.uri, columns: table.columns });
  for (const option of ['exclude', 'mask'] as const) {
    requireColumns(option, options[option] ?? [], summaries.map(schemaOf));
  }
  const { renames, map: names } = withDeclaredRenames(before.table.columns, after.table.columns, options.map);
  const renamed = [...renames, ...fields.renames];
  const map = columnMap(schemaOf(before), schemaOf(after), names);
  const left = await typed(engine, before, map.restored<Column>(after.table.columns));
  const right = await typed(engine, after, map.renamed<Column>(before.table.columns));
  const storage = renamedStorage(left.from === 'footers' ? left.table.storage : undefined, map);
  const columns = map.renamed<Column>(left.table.columns);
  const schema = {
    ...diffSchemas(columns, right.table.columns),
    ...schemaDetails({ left: { columns, storage }, right: right.table }),
    ...(renamed.length > 0 && { renamed }),
  };
  const differs = schemaChanged(schema) || left.table.rows !== right.table.rows;
  const { warnings = [], ...verdict } = differs
    ? { status: 'different' as const }
    : await metadataVerdict(left, right, passage, map);
  const operations = passage?.operations ?? [];
  return tableDiffOf({
    name,
    ...verdict,
    left: summarySide(left.from === 'log' ? asLogged : left),
    right: summarySide(right),
    schema,
    operations: options.mask?.length ? withoutParameters(operations) : operations,
    warnings,
  });
}

/** Refuses what cannot be done without reading rows. */
export function requireNoRowsNeeded(options: { where?: string; rules?: boolean; output?: string }): void {
  const [conflict] = [
    ...(options.where === undefined ? [] : ['filter them by --where']),
    ...(options.rules ? ['profile them for --rules'] : []),
    ...(options.output === undefined ? [] : ['write them with -o (--json prints the report)']),
  ];
  if (conflict === undefined) return;
  const message = `--metadata-only reads no rows, so it cannot ${conflict}. Leave out one of the two.`;
  throw new DriftlineError('invalid_option', message);
}

export function summarySide(summary: TableSummary): TableSide {
  if (summary.from === 'footers') return sideOf(summary.table);
  const { pin, rows, files, bytes, columns } = summary.table;
  return {
    uri: pin.name ?? pin.uri,
    format: pin.format,
    version: versionName(pin),
    rows,
    files,
    bytes,
    columns: columns.map(summaryOf),
  };
}

async function typed(engine: Engine, summary: TableSummary, others: Column[]): Promise<TableSummary> {
  return summary.from === 'log' ? summary : { ...summary, table: await typeColumns(engine, summary.table, others) };
}

type Verdict = Pick<TableDiff, 'status' | 'skippedReason'> & Partial<Pick<TableDiff, 'warnings'>>;

const ADVICE = 'Leave out --metadata-only to compare them.';

const UNPROVED: Verdict = {
  status: 'skipped',
  skippedReason: `The schemas and row counts agree, but rows were not compared. ${ADVICE}`,
};

/** The status of two tables with the same schema and as many rows. Only a log can prove them identical. */
async function metadataVerdict(
  left: TableSummary,
  right: TableSummary,
  passage: Passage | undefined,
  map: ColumnMap,
): Promise<Verdict> {
  if (left.from !== 'log' || right.from !== 'log') return UNPROVED;
  // A column that was dropped and added again has its old name and type, and none of its values.
  const readAlike = isDeepStrictEqual(byName(map.renamed(left.table.columns)), byName(right.table.columns));
  const onlyRearranged = passage?.whole && !passage.dataChanged;
  if (readAlike && (onlyRearranged || (await sameFiles(left.table, right.table)))) return { status: 'identical' };
  if (!passage?.dataChanged) return UNPROVED;
  const message = `Commits between these versions changed data, but rows were not compared and may be equal. ${ADVICE}`;
  return { status: 'different', warnings: [{ code: 'rows_not_compared', message }] };
}

function byName(columns: LoggedColumn[]): Map<string, unknown> {
  return new Map(columns.map(({ name, type, stored, partitionKey }) => [name, [type, stored, partitionKey]]));
}

async function sameFiles(left: LogSummary, right: LogSummary): Promise<boolean> {
  if (left.files !== right.files || left.bytes !== right.bytes) return false;
  return isDeepStrictEqual(await left.fileIdentities(), await right.fileIdentities());
}
