import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '#config';
import { compareMetadata, compareReferences, namedSide, openReferences, sideCalled, summarySide } from '#diff';
import { differingRows, writeDifferences, type Inspector } from '#diff';
import { Engine, type EngineOptions } from '#engine';
import { engineFor } from '#engines';
import { problemOf, tableDiffOf, type DiffOptions, type Finding, type TableDiff, type TableSide } from '#model';
import type { DifferingRow, RuleLevel } from '#model';
import { reopenWithNulls, summarizeTables } from '#sources';
import { judgeTable, requireJudgeable } from './judge-table.js';
import type { Pair } from './pairs.js';
import { rowFilesOf } from './report-folder.js';
import { optionsOfTable, withColumnsOf, type Described, type TableOptions } from './table-options.js';

export interface PairContext extends EngineOptions {
  config: Config;
  options: DiffOptions;
  dataset: boolean;
  rules?: boolean;
  /** Rules that win over the config's. */
  levels: RuleLevel[];
  output?: string;
  /** Is given every differing row in batches, where the engine can give them. */
  onRows?: (table: string, rows: DifferingRow[]) => Promise<void>;
}

export interface PairResult {
  table: TableDiff;
  findings: Finding[];
}

const ROWS_NOT_WRITTEN = 'rows_not_written';

/** One table, on an engine of its own, so that whatever goes wrong with it is its `error` alone. */
export async function diffPair(pair: Pair, context: PairContext): Promise<PairResult> {
  const start = performance.now();
  const { table, findings } = await Engine.with(context, (engine) => compare(engine, pair, context)).catch(
    (error: unknown) => {
      context.signal?.throwIfAborted();
      return { table: tableDiffOf({ name: pair.name, status: 'error', error: problemOf(error) }), findings: [] };
    },
  );
  const hasRows =
    table.status === 'different' && table.rows && !table.warnings.some(({ code }) => code === ROWS_NOT_WRITTEN);
  const output = context.output !== undefined && hasRows ? rowFilesOf(pair.name) : undefined;
  if (context.output !== undefined && !output) {
    for (const file of Object.values(rowFilesOf(pair.name))) await rm(join(context.output, file), { force: true });
  }
  return { table: { ...table, output, durationMs: Math.round(performance.now() - start) }, findings };
}

async function compare(engine: Engine, pair: Pair, context: PairContext): Promise<PairResult> {
  const { name } = pair;
  const references = [pair.left, pair.right].flatMap((side) => side?.reference ?? []);
  if (context.options.metadataOnly) return { table: await byMetadata(engine, pair, references, context), findings: [] };
  const [left, right] = await openReferences(engine, references);
  if (!left) throw new Error(`The pair ${name} has no side.`);
  if (!right) return { table: oneSided(pair, namedSide(left)), findings: [] };
  const settings = settingsOf(pair, [left.table, right.table], context);
  const nulls = settings.options.nulls ?? settings.node.nulls;
  for (const side of [left, right]) side.table = await reopenWithNulls(engine, side.table, nulls);
  if (Object.keys(settings.options.map ?? {}).length === 0) {
    left.table = left.table.namedAfter?.(right.table.columns) ?? left.table;
    right.table = right.table.namedAfter?.(left.table.columns) ?? right.table;
  }
  const tables = [left.table, right.table] as const;
  if (context.rules) requireJudgeable(settings.options);
  const diff = await compareReferences(engine, name, left, right, settings.options, writerFor(name, context));
  const table = { ...diff, warnings: [...settings.warnings, ...diff.warnings] };
  const { title, can } = engineFor(settings.options);
  if (!can.exportRows && context.output !== undefined && diff.status === 'different') {
    const message = `${title} gives only counts and samples, so the differing rows were not written. Use the engine "duckdb" for them.`;
    table.warnings.push({ code: ROWS_NOT_WRITTEN, message });
  }
  const isJudged = context.rules && table.status === 'different';
  return isJudged ? judgeTable(engine, table, ...tables, settings) : { table, findings: [] };
}

async function byMetadata(engine: Engine, pair: Pair, references: string[], context: PairContext): Promise<TableDiff> {
  const found = await summarizeTables(engine, references);
  if (references.length === 1) return oneSided(pair, sideCalled(references[0]!, summarySide(found.summaries[0]!)));
  const tables = found.summaries.map(({ table }) => table);
  return compareMetadata(engine, pair.name, references, found, settingsOf(pair, tables, context).options);
}

function oneSided({ name, left }: Pair, side: TableSide): TableDiff {
  return tableDiffOf(left ? { name, status: 'leftOnly', left: side } : { name, status: 'rightOnly', right: side });
}

function settingsOf(pair: Pair, tables: Described[], context: PairContext): TableOptions {
  const given = context.dataset ? withColumnsOf(context.options, tables) : context.options;
  const settings = optionsOfTable(context.config, pair, tables, given);
  return { ...settings, levels: [...settings.levels, ...context.levels] };
}

function writerFor(table: string, { output, onRows }: PairContext): Inspector | undefined {
  if (output === undefined && !onRows) return undefined;
  const { leftOnly, rightOnly } = rowFilesOf(table);
  return async (differences) => {
    if (output !== undefined)
      await writeDifferences(differences, { leftOnly: join(output, leftOnly), rightOnly: join(output, rightOnly) });
    if (onRows) for await (const rows of differingRows(differences, Infinity)) await onRows(table, rows);
  };
}
