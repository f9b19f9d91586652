import { pipelineConfigOf, type Config } from '#config';
import { isLate, publish, saveLatestNodes, saveOutcome, summaryOf, updateRun } from '#history';
import type { Db, FindingRecord, RunRecord, Standing, Unsaved } from '#history';
import { ERROR_RULES, runConcluded, type RunDiff } from '#model';
import { renameLedger } from '../names/current-names.js';
import { closingsOf } from './closing.js';
import type { CheckedNode, ComparedRun, Questions } from './compared.js';
import { applyRun, standaloneFindings } from './incidents.js';
import { judgeRun, type Judgement } from './judge-run.js';
import { loadLedger, saveLedger } from './ledger.js';
import { habitsOf, pastOf } from './past.js';
import { runDiffOf } from './run-report.js';
import { traceUpstream } from './upstream/trace-upstream.js';
import { isResting } from '../watched/resting.js';

/**
 * Gives a run its verdict, and opens and resolves findings. The caller's transaction holds the pipeline's lock. Where
 * replays could tell more, it writes nothing and gives its questions, unless the run has had its answers.
 */
export async function concludeRun(
  db: Db,
  config: Config,
  compared: ComparedRun,
  at = new Date(),
): Promise<RunDiff | Questions> {
  const { run, baseline } = compared;
  const now = at.toISOString();
  const late = await isLate(db, run);
  if (!late)
    await renameLedger(
      db,
      run,
      compared.nodes.map(({ record }) => record),
    );
  const open = late ? null : await loadLedger(db, run);
  const own = await judgeWithPast(
    db,
    config,
    late ? { ...compared, predatesConfig: true } : compared,
    open?.findings ?? null,
  );
  const isAnswered = compared.nodes.some(({ record }) => record.proof);
  if (!isAnswered && own.questions.size > 0) return { questions: own.questions };
  const trace = await traceUpstream(db, config, compared, own, open?.findings ?? null);
  const ledger = open && applyRun(open, run, trace, await closingsOf(db, config, compared, trace, open.findings), now);
  const findings = ledger?.raised ?? standaloneFindings(run, trace.observations);
  const report = runDiffOf(run, baseline.run, { ...trace, findings, late });

  const concluded = await saveVerdict(db, compared, trace, report, now);
  if (ledger) await saveLatestNodes(db, run, report.nodes, trace.places);
  const changes = open && ledger ? await saveLedger(db, run, open, ledger) : [];
  const owner = pipelineConfigOf(config, run.pipeline)?.owner ?? null;
  await publish(db, run, [...changes, runConcluded(summaryOf(concluded), owner)]);
  return report;
}

/** Applies the rules with what the history knows of each node. `open` is null for a run that arrived late. */
export async function judgeWithPast(
  db: Db,
  config: Config,
  { baseline, nodes, predatesConfig }: ComparedRun,
  open: Unsaved<FindingRecord>[] | null,
): Promise<Judgement> {
  const checked: CheckedNode[] = [];
  for (const { record, table } of nodes) {
    const before = baseline.nodes.get(record.name) ?? null;
    const node = { record, before, table, isCurrent: !predatesConfig };
    const past = before && !isResting(record) ? await pastOf(db, config, { ...node, before }, open) : undefined;
    checked.push({ ...node, past, habits: await habitsOf(db, record, open === null) });
  }
  return judgeRun(config, checked, baseline.nodes.values());
}

/** Stores the report, and how far the run and each of its nodes can serve as a baseline. */
export async function saveVerdict(
  db: Db,
  { run, baseline, nodes }: ComparedRun,
  { outcomes }: Judgement,
  report: RunDiff,
  concludedAt: string,
): Promise<RunRecord> {
  const { status, summary, sources, findings } = report;
  // An error says nothing against the data, so it holds no baseline back.
  const faults = findings.filter(({ severity, rule }) => severity === 'fail' && !ERROR_RULES.includes(rule));
  const failingNodes = new Set(faults.map(({ node }) => node));
  // A fault casts no doubt on the tables that are checked apart from it.
  const groups = new Set(
    nodes.flatMap(({ record }) => (failingNodes.has(record.name) ? [record.node.watch?.group] : [])),
  );
  const standingOf = ({ record, table }: ComparedRun['nodes'][number]): Standing => {
    if (record.node.status !== 'success' || table?.status === 'error') return 'none';
    if (failingNodes.has(record.name)) return 'failing';
    return groups.has(record.node.watch?.group) ? 'doubtful' : 'good';
  };
  for (const node of nodes) await saveOutcome(db, node.record, standingOf(node), outcomes.get(node.record.name)!);
  const verdict = { status, summary, sources, findings: findings.length, failing: failingNodes.size > 0 };
  const changes = { ...verdict, baselineId: baseline.run?.id ?? null, concludedAt };
  await updateRun(db, run, { ...changes, report });
  return { ...run, ...changes };
}
