import { checkDescribedRuns, nodeProfile } from '#pipeline';
import { loadConfig, nodeConfigOf, pipelineConfigOf, type Config } from '#config';
import { loadReport } from '#datasets';
import { configuredRun, readRuns, withOverrides, type DescribedRun } from '#ingest';
import { DriftlineError, ERROR_RULES, runLabel, type Run, type RunDiff, type Severity } from '#model';
import { commandLine, printable, runDiffMarkdown, runDiffText, spaced, type Paint } from '#report';
import { afterCheck } from '#retention';
import { sendAlerts } from '../alerts.js';
import { usage } from '../arguments.js';
import { exitCodeOf, withContext } from '../context.js';
import { saveRunAsHtml } from '../run-html.js';
import { otherRunLines, printSavedCheck } from '../saved-check.js';
import { serverFor, type ServerOptions } from '../server-client.js';
import type { Terminal } from '../terminal.js';

interface CheckOptions extends ServerOptions {
  run?: string;
  fromReport?: string;
  html?: string;
  format?: 'text' | 'markdown';
  failOn: Severity;
  memoryLimit?: string;
}

export default async function check(
  terminal: Terminal,
  pipeline: string | undefined,
  options: CheckOptions,
): Promise<number> {
  if (options.fromReport !== undefined) {
    if ((pipeline ?? options.run) !== undefined)
      throw usage('--from-report checks nothing. Leave out the pipeline and --run');
    const saved = await loadReport(options.fromReport);
    if ('run' in saved) return printSavedCheck(terminal, saved, options);
    throw usage(`${options.fromReport} is the report of a diff. Print it with "driftline diff --from-report"`);
  }
  const config = await loadConfig(terminal.options.config);
  const server = serverFor(terminal, options);
  if (server) {
    const isServersOwn = options.run === undefined && pipeline !== undefined && !pipelineConfigOf(config, pipeline);
    const reports = isServersOwn
      ? [await server.check(pipeline)]
      : await checkOnServer(server, config, await runsToCheck(terminal, config, pipeline, options, 'server'), options);
    await saveRunAsHtml(options, reports.at(-1)!, (run, node) => server.profile(run, node));
    return printVerdicts(terminal, config, reports, options);
  }
  terminal.progress('Finding the tables');
  const runs = await runsToCheck(terminal, config, pipeline, options, 'history');
  return withContext(terminal, { ...options, config }, async (context) => {
    const reports = await checkDescribedRuns(context, runs, (scope) => sendAlerts(terminal, context, scope));
    await saveRunAsHtml(options, reports.at(-1)!, (run, node) => nodeProfile(context, run, node));
    const exitCode = printVerdicts(terminal, config, reports, options);
    terminal.progress('Tidying the history');
    for (const note of await afterCheck(context, reports)) terminal.warn(note);
    return exitCode;
  });
}

/** Gives the exit code. */
function printVerdicts(terminal: Terminal, config: Config, reports: RunDiff[], options: CheckOptions): number {
  const [report, others] = [reports.at(-1)!, reports.slice(0, -1)];
  const newest = new Map(reports.map((each) => [each.run.pipeline, each]));
  const otherRuns = others.map(({ run, status, summary }) => ({ ...run, status, summary }));
  terminal.report(others.length > 0 ? { ...report, otherRuns } : report, (paint) => {
    // A stories folder holds every earlier run, which is no news.
    const told = otherRuns.filter((run, index) => !others[index]?.stored || newest.get(run.pipeline) === others[index]);
    if (options.format === 'markdown') return [runDiffMarkdown(report, told), ...(report.stored ? ['', STORED] : [])];
    return spaced(
      runDiffText(report, paint),
      otherRunLines(told, paint),
      report.stored ? [paint.dim(printable(storedNote(report)))] : [],
      pipelineConfigOf(config, report.run.pipeline)?.baseline === undefined ? acceptHint(report, paint) : [],
    );
  });
  // An imported history's old faults are not this check's.
  return Math.max(...[...newest.values()].map((last) => exitCodeOf(last, options.failOn)));
}

async function runsToCheck(
  terminal: Terminal,
  config: Config,
  pipeline: string | undefined,
  options: CheckOptions,
  purpose: 'server' | 'history',
): Promise<DescribedRun[]> {
  const reading = { pipeline, environment: options.environment, purpose };
  const found =
    options.run === undefined ? [configuredRun(config, pipeline)] : await readRuns(options.run, config, reading);
  for (const note of found.flatMap(({ notes = [] }) => notes)) terminal.warn(note);
  const ofPipeline = found.filter(({ run }) => run.pipeline === pipeline);
  return (ofPipeline.length > 0 ? ofPipeline : found).map((run) =>
    withOverrides(run, { pipeline, environment: options.environment }),
  );
}

async function checkOnServer(
  server: NonNullable<ReturnType<typeof serverFor>>,
  config: Config,
  runs: DescribedRun[],
  options: CheckOptions,
): Promise<RunDiff[]> {
  const current = runs.filter(({ superseded }) => !superseded);
  if (current.length === 0) {
    const message = `A later run has replaced the tables of ${options.run}. Send a server only a pipeline's newest run.`;
    throw new DriftlineError('invalid_run', message);
  }
  const checked: RunDiff[] = [];
  for (const { run } of current) {
    // Only the server can list the tables of a pattern.
    const isListed = pipelineConfigOf(config, run.pipeline)?.tables !== undefined;
    const configured = isListed ? run.pipeline : withConfiguredTables(config, run);
    checked.push(await server.check(options.run === undefined ? configured : run));
  }
  return checked;
}

/** The server may not have this pipeline in its own config. */
function withConfiguredTables(config: Config, run: Run): Run {
  const nodes = run.nodes.map((node) => {
    const { table, key, dependsOn, owner } = nodeConfigOf(config, run.pipeline, node.name);
    return { ...node, table, key, dependsOn, owner };
  });
  return { ...run, nodes };
}

const STORED = 'This run was checked before, and this is its stored verdict.';

function storedNote({ run, baseline, environment }: RunDiff): string {
  const command = baseline && commandLine(['compare', runLabel(baseline), runLabel(run)], environment);
  return command ? `${STORED} To apply today's rules: ${command}` : STORED;
}

function acceptHint({ findings, run, environment }: RunDiff, paint: Paint): string[] {
  if (
    !findings.some(({ severity, rule }) => severity === 'fail' && rule !== 'nodeFailed' && !ERROR_RULES.includes(rule))
  )
    return [];
  const command = commandLine(['accept', runLabel(run)], environment);
  return [paint.dim(`If this change was intended: ${printable(command)}`)];
}
