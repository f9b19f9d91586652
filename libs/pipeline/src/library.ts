import { loadConfig } from '#config';
import type { EngineOptions } from '#engine';
import { connectHistory, findRun, listRuns, resolveRun, runStartedBefore } from '#history';
import type { Db, HistoryOptions, RunRecord } from '#history';
import { configuredRun, readRuns, withOverrides, type DescribedRun } from '#ingest';
import { DEFAULT_ENVIRONMENT, DriftlineError, parseInput, Run } from '#model';
import type { NodeDiff, Page, RunDescription, RunDiff, RunSummary } from '#model';
import { checkDescribedRuns } from './inline/check-runs.js';
import { compareRuns } from './comparisons/compare-runs.js';
import type { Context } from './context.js';
import { withContext } from './with-context.js';
import { maskHistory } from './masks/mask-history.js';
import { runReport } from './queued/take-run.js';

// The use cases as the package exports them. Each opens what it needs and closes it again.

export interface RunOptions extends HistoryOptions, EngineOptions {
  /** The config file. By default `driftline.yaml`, if there is one. */
  config?: string;
  environment?: string;
}

/** A description, whose relative paths start from the working folder; a file that holds one; or a configured pipeline. */
export type RunInput = RunDescription | { path: string } | string;

/** `afterwards` has the history once the verdicts are given, and gives its warnings. */
export function checkRun(
  run: RunInput,
  options: RunOptions = {},
  afterwards?: (context: Context, reports: RunDiff[]) => Promise<string[]>,
): Promise<RunDiff> {
  return withContext(options, async (context) => {
    const runs = (await describe(run, context)).map((described) => withOverrides(described, options));
    const checked = await checkDescribedRuns(context, runs, async (scope) => {
      if (context.config.alerts.length === 0) return;
      const { deliverNow } = await import('#alerts');
      for (const trouble of await deliverNow(context, scope)) process.emitWarning(trouble);
    });
    for (const note of (await afterwards?.(context, checked)) ?? []) process.emitWarning(note);
    return checked.at(-1)!;
  });
}

export function diffRuns(from: string, to: string, options: RunOptions & { node?: string } = {}): Promise<RunDiff> {
  const { environment = DEFAULT_ENVIRONMENT, node } = options;
  return withContext(options, async (context) => {
    const find = (label: string): Promise<RunRecord> =>
      context.history.read((db) => resolveRun(db, label, environment));
    return compareRuns(context, await find(from), await find(to), node);
  });
}

export async function diffNodes(from: string, to: string, node: string, options: RunOptions = {}): Promise<NodeDiff> {
  return (await diffRuns(from, to, { ...options, node })).nodes[0]!;
}

/** One environment's runs. A run is given as its stored report, or null where there is none. */
export interface RunHistory {
  /** Newest first. */
  listRuns(pipeline?: string, page?: { limit?: number; cursor?: string }): Promise<Page<RunSummary>>;
  latestRun(pipeline: string): Promise<RunDiff | null>;
  getRun(pipeline: string, id: string): Promise<RunDiff | null>;
  /** The run that started before the one with this id, whatever its verdict. */
  previousRun(pipeline: string, id: string): Promise<RunDiff | null>;
  close(): Promise<void>;
}

export async function openHistory(options: Omit<RunOptions, keyof EngineOptions> = {}): Promise<RunHistory> {
  const { environment = DEFAULT_ENVIRONMENT } = options;
  const config = await loadConfig(options.config);
  const history = await connectHistory(options);
  await maskHistory(history, config).catch(async (error: unknown) => {
    await history.close();
    throw error;
  });
  const reportFor = async (find: (db: Db) => Promise<RunRecord | null>): Promise<RunDiff | null> => {
    const run = await history.read(find);
    return run && runReport(history, run);
  };
  const getRun: RunHistory['getRun'] = (pipeline, id) => reportFor((db) => findRun(db, { pipeline, environment }, id));
  return {
    listRuns: (pipeline, { limit = 100, cursor } = {}) =>
      history.read((db) => listRuns(db, { pipeline, environment }, { limit, cursor })),
    getRun,
    latestRun: (pipeline) => getRun(pipeline, 'latest'),
    previousRun: (pipeline, id) =>
      reportFor(async (db) => {
        const run = await findRun(db, { pipeline, environment }, id);
        return run && runStartedBefore(db, run);
      }),
    close: () => history.close(),
  };
}

async function describe(run: RunInput, { config }: Context): Promise<DescribedRun[]> {
  if (typeof run === 'string') return [configuredRun(config, run)];
  if ('path' in run) return readRuns(run.path, config, { purpose: 'history' });
  return [
    {
      run: parseInput(Run, run, ({ message }) => new DriftlineError('invalid_run', `In the run, ${message}`)),
      baseFolder: process.cwd(),
    },
  ];
}
