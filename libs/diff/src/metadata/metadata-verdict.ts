import { isDeepStrictEqual } from 'node:util';
import type { ColumnMap, TableDiff } from '#model';
import type { LoggedColumn, LogSummary, Passage, TableSummary } from '#sources';

type Verdict = Pick<TableDiff, 'status' | 'skippedReason'> & Partial<Pick<TableDiff, 'warnings'>>;

const ADVICE = 'Leave out --metadata-only to compare them.';

const UNPROVED: Verdict = {
  status: 'skipped',
  skippedReason: `The schemas and row counts agree, but rows were not compared. ${ADVICE}`,
};

/** The status of two tables with the same schema and as many rows. Only a log can prove them identical. */
export async function metadataVerdict(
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
