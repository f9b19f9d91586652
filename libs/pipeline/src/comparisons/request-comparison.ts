import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { masksOf, maskTerms, pipelineConfigOf, rootsOf } from '#config';
import { judgingOf, rowThresholdLevels } from '#datasets';
import { compareMetadata, requireNoRowsNeeded, sideCalled } from '#diff';
import { Engine } from '#engine';
import { enqueue, comparisonState, scopeOf, startComparison, type ComparisonRequest, type RunRecord } from '#history';
import type {
  Comparison,
  DifferingRows,
  DiffOptions,
  JudgedTableDiff,
  ReportOptions,
  RunDiff,
  TableDiff,
} from '#model';
import { DEFAULT_RTOL } from '#model';
import { resolveLocation, withinRoots } from '#storage';
import { namesServer, pinTable, summarizeTables, withoutParameters } from '#sources';
import type { Context } from '../context.js';
import { carriersElsewhere } from '../masks/carried-masks.js';
import { stillMasked } from '../masks/mask-node.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';

// Each of these gives the kept result, or has the workers compute it. Ask again until it is no longer pending.

/** A comparison that failed is tried again when it is asked for after this long. */
const RETRY_AFTER_MS = 60_000;

export function requestRunComparison(
  context: Context,
  from: RunRecord,
  to: RunRecord,
  node?: string,
): Promise<Comparison<RunDiff>> {
  return requestBetween(context, from, to, { kind: 'runs', ...scopeOf(to), from: from.id, to: to.id, node });
}

export function requestDifferingRows(
  context: Context,
  from: RunRecord,
  to: RunRecord,
  node: string,
): Promise<Comparison<DifferingRows>> {
  return requestBetween(context, from, to, { kind: 'rows', ...scopeOf(to), from: from.id, to: to.id, node });
}

/** Two tables under the roots, as they are now. Throws where one cannot be pinned. */
export async function requestTableComparison(
  context: Context,
  left: string,
  right: string,
  asked: DiffOptions & Pick<ReportOptions, 'rules' | 'rowThreshold'>,
): Promise<Comparison<JudgedTableDiff>> {
  const { rowThreshold, rules = rowThreshold !== undefined, ...options } = asked;
  const { config } = await withDeclaredMasks(context);
  const roots = rootsOf(config);
  if (options.metadataOnly) {
    requireNoRowsNeeded({ rules });
    return { status: 'done', result: await byMetadata(context, roots, left, right, options) };
  }
  const sides = await Engine.with(context, (engine) =>
    withinRoots(roots, async () => ({
      left: { reference: left, pin: await pinTable(engine, left, { baseFolder: config.folder }) },
      right: { reference: right, pin: await pinTable(engine, right, { baseFolder: config.folder }) },
    })),
  );
  const carriers = masksOf(config).length > 0 ? await context.history.read((db) => carriersElsewhere(db, {})) : [];
  const carried = carriers
    .filter(({ pin }) => pin?.uri === sides.left.pin.uri || pin?.uri === sides.right.pin.uri)
    .flatMap((record) => stillMasked(config, record).map(({ column }) => column));
  const masked = [
    ...masksOf(config),
    ...carried,
    ...Object.values(config.diff.tables).flatMap(({ mask = [] }) => mask),
  ];
  const mask = [...new Set([...masked, ...(options.mask ?? [])])];
  const wanted = { kind: 'tables', ...sides, options: { ...options, mask }, roots } as const;
  if (!rules) return request(context, wanted);
  const { node, levels } = judgingOf(config, [sides.left, sides.right]);
  return request(context, { ...wanted, rules: rowThresholdLevels(rowThreshold) }, [node, levels]);
}

/** This reads no more than pinning does, so it needs no worker. It does without the data files, which a pin cannot. */
function byMetadata(
  context: Context,
  roots: string[],
  left: string,
  right: string,
  options: DiffOptions,
): Promise<TableDiff> {
  const { config } = context;
  const located = [left, right].map((side) => (namesServer(side) ? side : resolveLocation(config.folder, side)));
  return Engine.with(context, (engine) =>
    withinRoots([...roots, engine.scratchFolder], async () => {
      const diff = await compareMetadata(
        engine,
        right,
        located,
        await summarizeTables(engine, [left, right], config.folder),
        options,
      );
      return {
        ...diff,
        left: diff.left && sideCalled(left, diff.left),
        right: diff.right && sideCalled(right, diff.right),
        operations: withoutParameters(diff.operations),
      };
    }),
  );
}

async function requestBetween<T>(
  context: Context,
  from: RunRecord,
  to: RunRecord,
  wanted: ComparisonRequest,
): Promise<Comparison<T>> {
  if (from.status === 'pending' || to.status === 'pending') return { status: 'pending' };
  // Rules and masks shape the result, and a pruned run's id may be used again.
  const { config } = await withDeclaredMasks(context);
  const settings = [config.rules, pipelineConfigOf(config, to.pipeline), maskTerms(config)];
  // Rows that were kept without their layout make no sheet.
  const form = wanted.kind === 'rows' ? ['layout'] : [];
  return request(context, wanted, [from.pk, to.pk, ...settings, ...form]);
}

async function request<T>(
  { history }: Context,
  wanted: ComparisonRequest,
  dependsOn?: unknown,
): Promise<Comparison<T>> {
  const id = createHash('sha256')
    .update(stringify([wanted, dependsOn, DEFAULT_RTOL]))
    .digest('hex');
  const kept = await history.read((db) => comparisonState(db, id));
  const isStale = kept?.state.status === 'error' && Date.now() - Date.parse(kept.changedAt) > RETRY_AFTER_MS;
  if (kept && !isStale) return kept.state as Comparison<T>;
  await history.write(async (db) => {
    if (await startComparison(db, id, wanted)) await enqueue(db, [{ kind: 'comparison', id }]);
  });
  return { status: 'pending' };
}
