import { diffSchemas, DriftlineError, duplicateKeys, planDiff, rowDiffOf, schemaDetails, summaryOf } from '#model';
import {
  settingsUsed,
  tableDiffOf,
  typeBeside,
  verdictOf,
  type Plan,
  type Side,
  type TableDiff,
  type TableSide,
} from '#model';
import { canonical, unchanged } from './canonical.js';
import { openFile, type ParquetFile } from './footer.js';
import { commandOf, overLimit, type Options } from './limits.js';
import { pairRows, type Column, type Differences, type Tables } from './pair-rows.js';
import { readColumn } from './read-column.js';
import { samplesOf } from './samples.js';
import type { Reader } from './value.js';

export interface Step {
  text: string;
  /** Of the whole work, from 0 to 1. */
  share: number;
}

export interface Comparison {
  diff: TableDiff;
  /** Absent where the files share no column. */
  found?: { tables: Tables; differences: Differences };
}

const READING_SHARE = 0.5;

/**
 * Compares two Parquet files as `driftline diff` does. Throws `DriftlineError`, never a partial result.
 *
 * The plan, the schema diff and the wording come from `#model`, as the command's do. This folder does what DuckDB does
 * there: it decodes one column at a time, and pairs rows through a hash table in which the values decide equality.
 * test/web/browser-diff-engine.spec.ts holds the two engines against each other.
 */
export async function compareFiles(
  leftFile: File,
  rightFile: File,
  options: Options,
  onStep: (step: Step) => void = () => {},
): Promise<Comparison> {
  const [before, after] = [await openFile(leftFile), await openFile(rightFile)];
  const [left, right] = [typedBeside(before, after), typedBeside(after, before)];
  const plan = planDiff(left, right, options);
  const tooLarge = overLimit(left, right, options);
  if (tooLarge) {
    throw new DriftlineError(tooLarge.code, `${tooLarge.message} Run: ${commandOf(left.uri, right.uri, options)}`);
  }
  const diff = tableDiffOf({
    name: right.uri.replace(/(?<=.)\.[^.]*$/, ''),
    status: 'different',
    settings: settingsUsed(options, 'metadata'),
    left: sideOf(left),
    right: sideOf(right),
    schema: { ...diffSchemas(left.columns, right.columns), ...schemaDetails({ left, right }) },
    warnings: [
      ...new Map([...left.warnings, ...right.warnings].map((one) => [one.message, one])).values(),
      ...plan.warnings,
    ],
  });
  if (plan.columns.length === 0) return { diff: { ...diff, ...verdictOf(diff) } };

  const tables = await readTables(plan, { left, right }, onStep);
  const differences = pairRows(tables, (share) =>
    onStep({ text: 'Comparing rows', share: READING_SHARE + share * (1 - READING_SHARE) }),
  );
  const { counts, repeatedKeys, multiplicityChanged } = differences;
  const rows = rowDiffOf(plan, counts, left.rows - counts.removed - counts.changed, multiplicityChanged);
  const samples = {
    added: [...samplesOf(tables, differences, 'added', plan.samples)],
    removed: [...samplesOf(tables, differences, 'removed', plan.samples)],
    changed: [...samplesOf(tables, differences, 'changed', plan.samples)],
  };
  const repeats = repeatedKeys.left + repeatedKeys.right > 0 ? [duplicateKeys(rows.key, repeatedKeys)] : [];
  const compared: TableDiff = {
    ...diff,
    basis: 'rows',
    settings: settingsUsed(options, 'rows'),
    rows,
    samples,
    warnings: [...diff.warnings, ...repeats],
  };
  return { diff: { ...compared, ...verdictOf(compared) }, found: { tables, differences } };
}

function typedBeside(file: ParquetFile, other: ParquetFile): ParquetFile {
  const namesakes = new Map(other.columns.map((column) => [column.name, column]));
  const columns = file.columns.map((column) => ({ ...column, type: typeBeside(column, namesakes.get(column.name)) }));
  return { ...file, columns };
}

async function readTables(plan: Plan, files: Record<Side, ParquetFile>, onStep: (step: Step) => void): Promise<Tables> {
  const leftRows = files.left.rows;
  const columns = new Map<number, Column>();
  for (const column of plan.columns) {
    onStep({ text: `Reading ${column.name}`, share: (READING_SHARE * columns.size) / plan.columns.length });
    const left = await readColumn(files.left, column.left.index);
    const right = await readColumn(files.right, column.right.index);
    const [fromLeft, fromRight] = [canonical(column.left.type, column.form), canonical(column.right.type, column.form)];
    const stored: Reader = (row) => (row < leftRows ? left(row) : right(row - leftRows));
    const read: Reader = (row) => (row < leftRows ? fromLeft(left(row)) : fromRight(right(row - leftRows)));
    columns.set(column.id, {
      ...column,
      stored,
      read: fromLeft === unchanged && fromRight === unchanged ? stored : read,
    });
  }
  const columnOf = ({ id }: Pick<Column, 'id'>): Column => columns.get(id)!;
  return {
    mode: plan.mode,
    rows: { left: leftRows, right: files.right.rows },
    key: plan.key.map(columnOf),
    values: plan.values.map(columnOf),
    columns: [...columns.values()],
  };
}

function sideOf({ uri, rows, bytes, rowGroups, columns }: ParquetFile): TableSide {
  return { uri, format: 'parquet', version: null, rows, files: 1, bytes, rowGroups, columns: columns.map(summaryOf) };
}
