import type { Config } from '#config';
import { judgeTable, judgingOf } from '#datasets';
import { compareTables } from '#diff';
import { Engine } from '#engine';
import {
  findComparison,
  keepFiles,
  nodesOf,
  requireRuns,
  updateComparison,
  type ComparisonRecord,
  type ComparisonRequest,
} from '#history';
import { assertStillPinned, type NodeRecord, type RunRecord, type SnapshottedNode } from '#history';
import { DriftlineError, maskedColumns, runLabel, type Comparison, type JudgedTableDiff, type Task } from '#model';
import { withinRoots } from '#storage';
import { openTable, operationsBetween } from '#sources';
import { compareRuns } from '../comparisons/compare-runs.js';
import type { Context } from '../context.js';
import { withCurrentMask } from '../masks/mask-node.js';
import { byCurrentName } from '../names/current-names.js';
import { attempt } from './attempts.js';
import { storeDifferingRows } from '../comparisons/differing-rows.js';
import { nodeTask } from './node-tasks.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { asLastSeen } from '../watched/resting.js';

/** Does a queued task, or nothing if it has been done. Rejects if it should be delivered again. */
export async function runTask(given: Context, { kind, id }: Task): Promise<void> {
  const context = await withDeclaredMasks(given);
  return kind === 'comparison' ? comparisonTask(context, id) : nodeTask(context, id, kind);
}

async function comparisonTask(context: Context, id: string): Promise<void> {
  const { history, signal } = context;
  const record = await history.read((db) => findComparison(db, id));
  if (record?.status !== 'pending') return;
  const count = (attempts: number): Promise<boolean> => history.write((db) => updateComparison(db, id, { attempts }));
  const outcome = await attempt(record.attempts, count, signal, () => compute(context, record));
  const state: Comparison<unknown> =
    'value' in outcome ? { status: 'done', result: outcome.value } : { status: 'error', ...outcome };
  await history.write(async (db) => {
    if (await updateComparison(db, id, { status: state.status, state })) await keepFiles(db, [id]);
  });
}

async function compute(context: Context, { id, request }: ComparisonRecord): Promise<unknown> {
  const { history, config } = context;
  if (request.kind === 'tables') return Engine.with(context, (engine) => comparePinned(engine, config, request));
  const [from, to] = await history.read((db) => requireRuns(db, request, request.from, request.to));
  if (request.kind === 'runs') return compareRuns(context, from, to, request.node);
  const nodesIn = (run: RunRecord): Promise<NodeRecord[]> =>
    history.read(async (db) => asLastSeen(db, await nodesOf(db, run)));
  const records = await nodesIn(to);
  const before = snapshotted(from, request.node, [...byCurrentName(await nodesIn(from), records).values()]);
  const after = snapshotted(to, request.node, records);
  return Engine.with(context, (engine) =>
    storeDifferingRows(engine, history, id, withCurrentMask(config, before), withCurrentMask(config, after)),
  );
}

function snapshotted(run: RunRecord, node: string, records: readonly NodeRecord[]): SnapshottedNode {
  const record = records.find(({ name }) => name === node);
  if (record?.snapshot) return record;
  throw new DriftlineError(
    'node_not_found',
    `${runLabel(run)} has no snapshot of a node "${node}". Its report lists its nodes.`,
  );
}

async function comparePinned(
  engine: Engine,
  config: Config,
  request: Extract<ComparisonRequest, { kind: 'tables' }>,
): Promise<JudgedTableDiff> {
  const { left, right, options, roots, rules } = request;
  try {
    const tables = await withinRoots(
      [...roots, engine.scratchFolder],
      async () => [await openTable(engine, left.pin), await openTable(engine, right.pin)] as const,
    );
    const mask = tables.flatMap(({ columns }) => maskedColumns(options.mask ?? [], columns));
    const masked = { ...options, mask };
    const compared = await compareTables(engine, right.reference, ...tables, masked);
    const { levels, ...judging } = judgingOf(config, [left, right]);
    const settings = { ...judging, levels: [...levels, ...(rules ?? [])], options: masked, warnings: [] };
    const { table: diff, findings } =
      rules && compared.status === 'different'
        ? await judgeTable(engine, compared, ...tables, settings)
        : { table: compared, findings: [] };
    return {
      ...diff,
      ...(rules && { findings }),
      left: diff.left && { ...diff.left, uri: left.reference },
      right: diff.right && { ...diff.right, uri: right.reference },
      operations: await operationsBetween(engine, left.pin, right.pin),
    };
  } finally {
    await assertStillPinned([...(left.pin.files ?? []), ...(right.pin.files ?? [])]);
  }
}
