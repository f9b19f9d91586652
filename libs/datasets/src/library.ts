import { catalogsIn, defaultConfig, loadConfig } from '#config';
import type { DiffTablesOptions } from '#diff';
import {
  DriftlineError,
  parseInput,
  Rules,
  worstOf,
  type DiffReport,
  type Finding,
  type RunStatus,
  type TableDiff,
} from '#model';
import { diffReport, type DiffRequest } from './diff-report.js';

// The diffs as the package exports them.

export type DiffDatasetsOptions = Omit<DiffRequest, 'config' | 'dataset' | 'name' | 'onRows'> & {
  /** A config file, for its keys, masks and rules. None is read unless it is named. */
  config?: string;
};

/** Compares the tables under two roots. Faults are in the report; only an abort, a bad config or a bug rejects. */
export async function diffDatasets(
  left: string,
  right: string,
  options: DiffDatasetsOptions = {},
): Promise<DiffReport> {
  const config = options.config === undefined ? undefined : await loadConfig(options.config);
  return diffReport(left, right, { ...options, dataset: true, config });
}

export interface DetectDriftOptions extends DiffTablesOptions {
  /** As under `rules` in the config, such as `{rowCount: {warn: '5%'}}`. */
  rules?: Record<string, unknown>;
}

export interface Drift {
  status: Exclude<RunStatus, 'pending'>;
  findings: Finding[];
  table: TableDiff;
}

/** Judges two tables by the drift rules, with no history. Rejects if an option is not valid. */
export async function detectDrift(left: string, right: string, options: DetectDriftOptions = {}): Promise<Drift> {
  const rules = parseInput(
    Rules,
    options.rules ?? {},
    ({ message }) => new DriftlineError('invalid_option', `In "rules", ${message}`),
  );
  const config = { ...defaultConfig(), rules, catalogs: await catalogsIn(options.config) };
  const report = await diffReport(left, right, { ...options, rules: true, config });
  const { findings = [], error } = report;
  if (error) throw new DriftlineError(error.code, error.message);
  const [table] = report.tables;
  if (report.dataset || !table) {
    const message = `${left} or ${right} is a dataset. Use diffDatasets with "rules: true".`;
    throw new DriftlineError('invalid_option', message);
  }
  const unjudged = table.status === 'skipped' ? 'warn' : 'ok';
  return { status: table.status === 'error' ? 'error' : (worstOf(findings) ?? unjudged), findings, table };
}
