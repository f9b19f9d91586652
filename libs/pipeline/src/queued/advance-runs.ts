import type { Config } from '#config';
import {
  advanceNode,
  clearWork,
  enqueue,
  findNodes,
  findRun,
  firstPendingRun,
  hasNodeAt,
  nodesOf,
  updateRun,
} from '#history';
import type { Db, NodeRecord, RunRecord, Scope } from '#history';
import { DriftlineError, problemOf, type Problem } from '#model';
import { byCurrentName } from '../names/current-names.js';
import { baselineRunOf } from '../steps/baseline.js';
import { withLineage } from '../steps/lineage.js';
import { giveUp, pair } from '../steps/node-work.js';
import { concludeRun } from '../verdict/conclude-run.js';
import { areApart, baselinesOf, departed } from '../watched/own-baselines.js';

/**
 * Moves a pipeline's pending runs on as far as they can go. Snapshots are taken at once, but runs are compared and
 * concluded in turn, as each verdict decides the next baseline. The transaction holds the pipeline's lock, so the
 * last table's result and the run's conclusion commit together, and only once.
 */
export async function advanceRuns(db: Db, config: Config, scope: Scope): Promise<void> {
  for (let run = await firstPendingRun(db, scope); run; run = await firstPendingRun(db, scope)) {
    if (await hasNodeAt(db, run, ['snapshot', 'compare', 'prove'])) return;
    if (await hasNodeAt(db, run, ['turn'])) await startComparing(db, config, run);
    else await conclude(db, config, run);
  }
}

async function startComparing(db: Db, config: Config, run: RunRecord): Promise<void> {
  const records = await nodesOf(db, run);
  let mistake: Problem | undefined;
  const baselineRun = await baselineRunOf(db, config, run).catch((error: unknown) => {
    if (!(error instanceof DriftlineError)) throw error;
    mistake = problemOf(error);
    return null;
  });
  const baseline = await baselinesOf(db, config, baselineRun, records);
  await updateRun(db, run, { baselineId: baselineRun?.id ?? null });
  const works = pair(await withLineage(records, baseline.nodes), baseline.nodes).map((work) =>
    // Nobody waits for an answer, so a mistake in the config becomes the error of each node.
    mistake ? giveUp({ ...work, stage: 'compare', peers: [] }, mistake) : work,
  );
  for (const work of works) {
    const [baselineUuid, diff] = [work.before?.uuid ?? null, work.stage === 'done' ? work.table : null];
    const changes = { stage: work.stage, attempts: 0, baselineUuid, diff, lineage: work.record.lineage };
    await advanceNode(db, { ...work.record, stage: 'turn' }, changes);
  }
  await enqueue(
    db,
    works.flatMap(({ stage, record }) => (stage === 'compare' ? { kind: stage, id: record.uuid } : [])),
  );
}

async function conclude(db: Db, config: Config, run: RunRecord): Promise<void> {
  const records = await nodesOf(db, run);
  const baselineRun = run.baselineId === null ? null : await findRun(db, run, run.baselineId);
  const compared = await findNodes(
    db,
    records.flatMap(({ baselineUuid }) => baselineUuid ?? []),
  );
  const others = areApart(records) ? await departed(db, records) : baselineRun ? await nodesOf(db, baselineRun) : [];
  const earlier: NodeRecord[] = [...others, ...compared];
  const baseline = { run: baselineRun, nodes: byCurrentName(earlier, records) };
  const nodes = records.map((record) => ({ record, table: record.diff }));
  const verdict = await concludeRun(db, config, { run, baseline, nodes });
  if (!('questions' in verdict)) return clearWork(db, run);
  const asked = records.filter(({ name }) => verdict.questions.has(name));
  for (const record of asked)
    await advanceNode(db, record, { stage: 'prove', attempts: 0, question: verdict.questions.get(record.name) });
  await enqueue(
    db,
    asked.map(({ uuid }) => ({ kind: 'prove', id: uuid })),
  );
}
