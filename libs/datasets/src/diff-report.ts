import { resolve } from 'node:path';
import { defaultConfig, VERSION, type Config } from '#config';
import { openReferences, requireNoRowsNeeded, validateOptions } from '#diff';
import { Engine, type EngineOptions } from '#engine';
import {
  DriftlineError,
  problemOf,
  passes,
  totalsOfTables,
  type Root,
  type TableDiff,
  type DiffOptions,
  type DiffReport,
  type ReportOptions,
} from '#model';
import { catalogReference, namesServer, summarizeTables, withoutCredentials } from '#sources';
import { waitingForStoresUntil } from '#storage';
import { diffPair, type PairContext, type PairResult } from './diff-pair.js';
import { pairTables, type Pair, type Pairing } from './pairs.js';
import { prepareFolder, saveReport } from './report-folder.js';
import { rowThresholdLevels } from './judge-table.js';
import { unknownColumnIn } from './table-options.js';

export interface DiffRequest extends ReportOptions, EngineOptions {
  /** The two sides are folders of tables. A `datapackage.json`, a whole database or `table` implies it. */
  dataset?: boolean;
  /** The two sides are names of environments: the config's, or those of the SQLMesh project beside it. */
  environments?: boolean;
  /** What to call the table, where there is one. */
  name?: string;
  /** A folder for `report.json` and the differing rows. */
  output?: string;
  config?: Config;
  onProgress?: (table: string, done: number, total: number) => void;
  onRows?: PairContext['onRows'];
}

/** Compares two tables, or every table under two roots. Faults are in the report; only an abort or a bug rejects. */
export async function diffReport(left: string, right: string, request: DiffRequest = {}): Promise<DiffReport> {
  const {
    dataset,
    environments,
    name,
    output,
    config: given,
    onProgress,
    onRows,
    memoryLimit,
    signal,
    ...reportOptions
  } = request;
  const config = given ?? defaultConfig();
  const { table, rightTable, rowThreshold, rules = rowThreshold !== undefined, failOn: _, ...options } = reportOptions;
  const start = performance.now();
  const roots = {
    left: { uri: withoutCredentials(left), provenance: null },
    right: { uri: withoutCredentials(right), provenance: null },
  };
  let pairing: Pairing = { dataset: dataset ?? false, ...roots, pairs: [], error: null };
  const results: PairResult[] = [];
  const folder = options.metadataOnly ? undefined : output;
  if (folder !== undefined) await prepareFolder(folder);
  try {
    validateOptions(options);
    const levels = rowThresholdLevels(rowThreshold);
    if (options.metadataOnly) requireNoRowsNeeded({ where: options.where, rules, output });
    const environmentsOf = environments ? config : undefined;
    const selection = { dataset, table, rightTable, catalogs: config.catalogs, signal, environmentsOf };
    pairing = await waitingForStoresUntil(signal, () => pairTables(left, right, selection));
    if (pairing.dataset) await checkColumns(pairing.pairs, options, { memoryLimit, signal, config });
    for (const pair of pairing.pairs) {
      onProgress?.(pair.name, results.length, pairing.pairs.length);
      const context = { config, options, dataset: pairing.dataset, rules, levels, output, onRows, memoryLimit, signal };
      results.push(await diffPair(pairing.dataset ? pair : { ...pair, name: name ?? pair.name }, context));
    }
  } catch (error) {
    if (!(error instanceof DriftlineError) || signal?.aborted) throw error;
    pairing.error = problemOf(error);
  }
  const tables = results.map((result) => result.table);
  const report: DiffReport = {
    reportVersion: 1,
    status: pairing.error ? 'error' : statusOf(tables),
    dataset: pairing.dataset,
    left: environments ? pairing.left : await located(config, pairing.left),
    right: environments ? pairing.right : await located(config, pairing.right),
    options: reportOptions,
    tables,
    totals: totalsOfTables(tables),
    findings: rules ? results.flatMap(({ findings }) => findings) : undefined,
    error: pairing.error,
    driftlineVersion: VERSION,
    createdAt: new Date().toISOString(),
    durationMs: Math.round(performance.now() - start),
    peakMemoryBytes: process.resourceUsage().maxRSS * 1024,
  };
  if (folder !== undefined) await saveReport(folder, report);
  return report;
}

export function exitCodeOfReport(report: DiffReport): number {
  return report.status === 'error' ? 2 : Number(!passes(report));
}

async function located(config: Config, root: Root): Promise<Root> {
  const isNamed = await catalogReference(config, root.uri).catch(() => undefined);
  return isNamed || root.uri.includes('://') || namesServer(root.uri) ? root : { ...root, path: resolve(root.uri) };
}

/** A column that no table has is a typo. It is found before any diff, as a misspelt mask would hide nothing. */
async function checkColumns(
  pairs: Pair[],
  options: DiffOptions,
  engineOptions: EngineOptions & { config: Config },
): Promise<void> {
  const known = new Set<string>();
  for (const reference of pairs.flatMap(({ left, right }) => [left, right].flatMap((side) => side?.reference ?? []))) {
    if (!unknownColumnIn(options, known)) return;
    // A table that does not open says so in its own diff.
    const opened = await Engine.with(engineOptions, async (engine) =>
      options.metadataOnly
        ? (await summarizeTables(engine, [reference])).summaries
        : openReferences(engine, [reference]),
    ).catch(() => []);
    for (const { name } of opened[0]?.table.columns ?? []) known.add(name);
  }
  const typo = unknownColumnIn(options, known);
  if (typo) throw typo;
}

function statusOf(tables: TableDiff[]): DiffReport['status'] {
  const statuses = new Set(tables.map(({ status }) => status));
  if (statuses.has('error')) return 'error';
  if (statuses.has('different') || statuses.has('leftOnly') || statuses.has('rightOnly')) return 'different';
  return statuses.has('skipped') ? 'skipped' : 'identical';
}
