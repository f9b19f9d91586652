import { Engine } from '#engine';
import { runBefore, type UnsavedNode } from '#history';
import type { DescribedRun } from '#ingest';
import { DriftlineError, problemOf, type BackfillReport, type Problem, type VersionName } from '#model';
import { versionName, type PinnedCommit } from '#sources';
import type { Context } from '../context.js';
import { finishAll, takeTurn } from '../inline/drive.js';
import { pair } from '../steps/node-work.js';
import { planRun, type PlannedNode } from '../intake/plan-run.js';
import { pinNode, snapshotNode } from '../steps/snapshot-node.js';
import { concludePast } from './conclude-past.js';
import type { PastRun } from './past-runs.js';
import { settingsThen } from './settings-then.js';
import { unjudgedOf, withoutUnjudged, type Unjudged } from './unjudged.js';
import { resting } from '../watched/resting.js';

export interface Backfill {
  context: Context;
  report: BackfillReport;
  unjudged: Unjudged[];
  /** Each node as it was last read, so that a table which a run did not write is not read again. */
  latest: Map<string, { state: PinnedCommit; record: UnsavedNode }>;
}

/** A version with one of these will never be readable. Any other error may pass, so it stops the backfill. */
const GONE = [
  'data_file_missing',
  'delta_log_cleaned',
  'corrupt_file',
  'unsupported_delta_feature',
  'snapshot_expired',
  'unsupported_iceberg_feature',
];

/** Snapshots, compares and stores one run of the past, unless nothing that it wrote can be read any more. */
export async function recordPastRun(backfill: Backfill, described: DescribedRun, past: PastRun): Promise<void> {
  const { context, report } = backfill;
  const { config } = context;
  const { run, nodes: planned } = planRun(described, config, new Date());
  const records: UnsavedNode[] = [];
  const written = new Set(planned.filter(({ name }) => past.written.has(name)).map(({ node }) => node.watch?.group));
  const verdict = await Engine.with(context, async (engine) => {
    for (const node of planned) {
      const state = past.states.get(node.name);
      const last = backfill.latest.get(node.name);
      if (last?.record.snapshot && last.state === state && !written.has(node.node.watch?.group))
        records.push(resting(await pinNode(engine, { ...node, reference: undefined }), last.record));
      else if (state) records.push(await nodeAt(engine, backfill, node, state));
      else if (node.reference === undefined) records.push(await pinNode(engine, node));
    }
    if (!records.some(({ name, snapshot }) => snapshot && past.written.has(name))) return null;
    return takeTurn(context, {
      run: { ...run, backfilled: true },
      records,
      baselineRun: (db) => runBefore(db, run, { failing: false }),
      async compare(baseline) {
        const compared = await finishAll(engine, context, pair(records, baseline));
        backfill.unjudged.push(...compared.flatMap(({ record }) => unjudgedOf(record)));
        return compared.map((work) => ({ ...work, record: withoutUnjudged(work.record) }));
      },
      conclude: (db, compared) => concludePast(db, config, compared),
    });
  });
  if (verdict === null) return;
  if ('holder' in verdict) {
    report.alreadyStored++;
    return;
  }
  const versions = records.flatMap(({ name, pin }) => {
    const version = versionName(pin);
    return version === null ? [] : [[name, version]];
  });
  const { startedAt, status, summary } = verdict;
  report.runs.push({ id: run.id, startedAt, status, summary, versions: Object.fromEntries(versions) });
}

/** The node with its table in that state, or as skipped where the state is gone. */
async function nodeAt(
  engine: Engine,
  backfill: Backfill,
  planned: PlannedNode,
  state: PinnedCommit,
): Promise<UnsavedNode> {
  const { context, report, latest } = backfill;
  const known = latest.get(planned.name);
  if (known?.state === state && known.record.snapshot?.rows.kept !== 'copied') {
    return { ...known.record, uuid: planned.uuid, runId: planned.runId, startedAt: planned.startedAt };
  }
  const [version, through] = [versionName(state.pins[0])!, versionName(state.pins[1])!];
  let record = await readVersion(engine, context, planned, version);
  // The files of a version are vacuumed once a compaction has replaced them, and that has the same rows.
  if (record.error && through !== version) record = await readVersion(engine, context, planned, through);
  if (record.error) {
    report.passedOver.push({ node: planned.name, version, reason: record.error });
    record = {
      ...record,
      node: { ...planned.node, status: 'skipped', version: undefined },
      pin: null,
      snapshot: null,
      error: null,
    };
  }
  latest.set(planned.name, { state, record });
  return record;
}

async function readVersion(
  engine: Engine,
  context: Context,
  planned: PlannedNode,
  version: VersionName,
): Promise<UnsavedNode> {
  const record = await pinNode(engine, { ...planned, node: { ...planned.node, version } });
  const gone = (error: Problem): UnsavedNode => {
    if (GONE.includes(error.code)) return { ...record, error };
    const advice = 'The runs so far are stored, and another backfill goes on from there.';
    throw new DriftlineError(error.code, `${planned.name}, version ${version}: ${error.message} ${advice}`);
  };
  if (record.pin === null) return record.error ? gone(record.error) : record;
  try {
    const snapshot = await snapshotNode(engine, context, record);
    return { ...record, snapshot, settings: settingsThen(record.settings, snapshot.side) };
  } catch (error) {
    context.signal?.throwIfAborted();
    if (!(error instanceof DriftlineError)) throw error;
    return gone(problemOf(error));
  }
}
