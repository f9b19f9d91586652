import { randomUUID } from 'node:crypto';
import { Engine } from '#engine';
import {
  findRun,
  insertNodes,
  insertRun,
  keepFiles,
  leaseFilesOf,
  lockPipeline,
  releaseFiles,
  reportOf,
  retireAttempt,
  type Db,
  type RunRecord,
} from '#history';
import type { DescribedRun } from '#ingest';
import { DriftlineError, problemOf, runLabel, type RunDiff, type TableDiff } from '#model';
import { admitRun, assertSameRun, startingAfter } from '../intake/attempts-of-run.js';
import { baselineRunOf, loadBaseline, type Baseline } from '../steps/baseline.js';
import { diffNodeTables } from '../steps/diff-node-tables.js';
import { concludeRun } from '../verdict/conclude-run.js';
import type { Context } from '../context.js';
import { forEachNode } from '../steps/each-node.js';
import { measureChecks } from '../steps/measure-checks.js';
import { nodesBefore, planRun, type UnsavedNode } from '../intake/plan-run.js';
import { recordPolicy } from '../intake/policy.js';
import { snapshotNode } from '../steps/snapshot-node.js';

/**
 * Snapshots a run's tables, compares them with the baseline and gives the verdict, all in this process. The run
 * reaches the history in one transaction at the end, so a crash leaves no part of it.
 */
export async function checkDescribedRun(context: Context, described: DescribedRun): Promise<RunDiff> {
  const { history, config } = context;
  const earlier = await history.read((db) => nodesBefore(db, described.run));
  const planned = planRun(described, config, context.now ?? new Date(), earlier);
  const reader = randomUUID();
  const compared = await Engine.with(context, async (engine) => {
    const admitted = await admitRun(context, engine, planned, described);
    if ('repeats' in admitted) return admitted;
    const { replaces } = admitted;
    const run = startingAfter(replaces, planned.run);
    const records = admitted.records.map((record) => startingAfter(replaces, record));
    await snapshotNodes(engine, context, records);
    const baseline = await history.write(async (db) => {
      // Another run may replace the baseline while its files are read here. The lease keeps them from being pruned.
      if (await findRun(db, run, 'latest')) await lockPipeline(db, run.pipeline);
      const loaded = await loadBaseline(db, await baselineRunOf(db, config, run), records);
      await leaseFilesOf(db, reader, [...loaded.nodes.values()]);
      return loaded;
    });
    return { run, replaces, records, baseline, tables: await diffNodeTables(engine, context, baseline.nodes, records) };
  });
  if ('repeats' in compared) return history.read((db) => storedReport(db, compared.repeats));

  const { run, replaces, records, baseline, tables } = compared;
  return history.write(async (db) => {
    await lockPipeline(db, run.pipeline);
    await releaseFiles(db, [reader]);
    const holder = await findRun(db, run, run.id);
    if (holder && holder.pk !== replaces?.pk) {
      if (!described.superseded) assertSameRun(holder, run);
      return storedReport(db, holder);
    }
    const named = holder ? renamed(baseline, holder, await retireAttempt(db, holder)) : baseline;
    const saved = await insertRun(db, run);
    await recordPolicy(db, config, run);
    const nodes = records.map((record, index) => ({
      record: { ...record, runPk: saved.pk },
      table: tables[index] as TableDiff | null,
    }));
    await insertNodes(
      db,
      nodes.map(({ record }) => record),
    );
    await keepFiles(
      db,
      records.filter(({ snapshot }) => snapshot).map(({ uuid }) => uuid),
    );
    return concludeRun(db, config, { run: saved, baseline: named, nodes }, context.now);
  });
}

async function snapshotNodes(engine: Engine, context: Context, records: UnsavedNode[]): Promise<void> {
  const pinned = records.filter(({ pin }) => pin !== null);
  await forEachNode(engine, context, 'snapshot', pinned, async (own, record) => {
    try {
      record.snapshot = await snapshotNode(own, context, record);
    } catch (error) {
      context.signal?.throwIfAborted();
      record.error = problemOf(error);
    }
  });
  for (const record of pinned) record.snapshot = await measureChecks(engine, context, record, records);
}

/** The baseline, where it is the run's earlier attempt under its new id. */
function renamed({ run, nodes }: Baseline, attempt: RunRecord, id: string): Baseline {
  return {
    run: run?.pk === attempt.pk ? { ...run, id } : run,
    nodes: new Map([...nodes].map(([name, node]) => [name, node.runPk === attempt.pk ? { ...node, runId: id } : node])),
  };
}

async function storedReport(db: Db, run: RunRecord): Promise<RunDiff> {
  const report = await reportOf(db, run);
  if (report === null) throw stillPending(run);
  return { ...report, stored: true };
}

export function stillPending(run: RunRecord): DriftlineError {
  return new DriftlineError(
    'run_pending',
    `${runLabel(run)} is still being checked. Try again once it has its verdict.`,
  );
}
