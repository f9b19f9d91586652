import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'safe-stable-stringify';
import { profileNode } from '#profile';
import { Engine } from '#engine';
import type { NodeRecord, SnapshottedNode, UnsavedNode } from '#history';
import { declarationsOf, DEFAULT_MAX_SEGMENTS, TableSettings } from '#model';
import type { NodeConfig, Problem, Profile, RunDiff, RunNode } from '#model';
import { settingsThen } from '../backfill/settings-then.js';
import { unjudgedOf, withoutUnjudged, withProfile, type Unjudged } from '../backfill/unjudged.js';
import { openRows } from '../steps/compare-snapshots.js';
import type { Context } from '../context.js';
import { finishAll } from '../inline/drive.js';
import { pair, type Compared, type Paired } from '../steps/node-work.js';
import { maskedIn, withCurrentMask } from '../masks/mask-node.js';
import { checksOn, identityOf, measureChecks } from '../steps/measure-checks.js';
import { latestDescription, settingsOf } from '../intake/node-settings.js';

const ROWS_GONE: Problem = {
  code: 'rows_unavailable',
  message: 'The stored profile lacks it, and the rows were not kept, or have been pruned or vacuumed.',
};

/** A run's stored nodes as today's config would have recorded them, before their verdict. */
export async function replayNodes(
  context: Context,
  nodes: readonly NodeRecord[],
  isLatest: boolean,
): Promise<{ records: UnsavedNode[]; unjudged: Unjudged[] }> {
  const profiled: UnsavedNode[] = [];
  const unjudged: Unjudged[] = [];
  for (const stored of nodes) {
    const record: UnsavedNode = { ...withCurrentMask(context.config, stored), standing: 'none', outcome: null };
    if (record.snapshot === null) {
      profiled.push(record);
      continue;
    }
    record.node = { ...stored.node, ...declarationsOf((await describedToday(context, stored)) ?? stored.node) };
    const masked = maskedIn(record);
    const today = settingsOf(context.config, record);
    const { side } = record.snapshot;
    const profile = await profileFor(context, record, { ...settingsThen(today, side), mask: masked });
    // What an old table lacks may have been added since. What the latest lacks is a mistake, as in a check.
    const given = TableSettings.strip().parse(today);
    const settings = isLatest || textOf(given) === textOf(stored.settings) ? given : settingsThen(given, side);
    const replayed = withProfile({ ...record, settings }, { ...profile, masked });
    const isMistaken = profile.unmeasured?.some(({ code }) => code !== ROWS_GONE.code);
    unjudged.push(...unjudgedOf(replayed));
    profiled.push(isLatest && isMistaken ? replayed : withoutUnjudged(replayed));
  }
  const records = [];
  for (const record of profiled)
    records.push(record.snapshot ? await withChecks(context, record, profiled, unjudged) : record);
  return { records, unjudged };
}

const descriptions = new WeakMap<Context, Map<string, RunNode | undefined>>();

/** What a node's latest run declares is part of today's config. It is asked for once in a backtest. */
async function describedToday(context: Context, record: NodeRecord): Promise<RunNode | undefined> {
  const { name } = record;
  const known = descriptions.get(context) ?? new Map<string, RunNode | undefined>();
  descriptions.set(context, known);
  if (!known.has(name)) known.set(name, await context.history.read((db) => latestDescription(db, record, name)));
  return known.get(name);
}

/** The stored profile if it answers the config, or else a new one. Where the rows are gone, what still holds of it. */
async function profileFor(context: Context, stored: SnapshottedNode, wanted: NodeConfig): Promise<Profile> {
  const { profile } = stored.snapshot;
  const missing = missingSettings(stored, wanted);
  if (missing.length > 0) {
    const fresh = await Engine.with(context, async (engine) => {
      const rows = await openRows(engine, context.history, stored, stored.pin);
      return 'code' in rows ? null : profileNode(engine, rows, wanted);
    });
    if (fresh) return { ...fresh, checks: profile.checks };
  }
  const measures = Object.entries(profile.measures ?? {});
  return {
    ...profile,
    repeatedKeys: wanted.key?.length && !missing.includes('key') ? profile.repeatedKeys : null,
    segments: isDeepStrictEqual(profile.segments?.by, wanted.by) ? profile.segments : undefined,
    measures: Object.fromEntries(measures.filter(([name, { sql }]) => wanted.measures?.[name]?.sql === sql)),
    unmeasured: missing.map((setting) => ({ setting, ...ROWS_GONE })),
  };
}

/** Runs the checks between nodes that the run has no result of, and adds those that cannot run to `unjudged`. */
async function withChecks(
  context: Context,
  record: SnapshottedNode,
  run: readonly UnsavedNode[],
  unjudged: Unjudged[],
): Promise<SnapshottedNode> {
  const { profile } = record.snapshot;
  const missing = checksOn(context.config, record, run)
    .filter(([name, check]) => profile.checks?.[name]?.of !== identityOf(check))
    .map(([name]) => `checks.${name}`);
  if (missing.length === 0) return record;
  const measured = await Engine.with(context, (engine) => measureChecks(engine, context, record, run));
  unjudged.push(...unjudgedOf(measured).filter(({ setting }) => missing.includes(setting)));
  return withProfile(record, { ...profile, checks: { ...profile.checks, ...measured.snapshot?.profile.checks } });
}

/** The settings for which the stored profile has no answer. */
function missingSettings({ snapshot, settings }: SnapshottedNode, wanted: NodeConfig): string[] {
  const { segments, measures } = snapshot.profile;
  const { key = [], by = [], maxSegments = DEFAULT_MAX_SEGMENTS } = wanted;
  const hasSegments =
    segments && isDeepStrictEqual(segments.by, by) && segments.items.length >= Math.min(segments.total, maxSegments);
  return [
    ...(key.length > 0 && !isDeepStrictEqual(key, settings.key) ? ['key'] : []),
    ...(by.length > 0 && !hasSegments ? ['by'] : []),
    ...Object.entries(wanted.measures ?? {}).flatMap(([name, { sql }]) =>
      measures?.[name]?.sql === sql ? [] : `measures.${name}`,
    ),
  ];
}

/** Each node's stored diff where its baseline and its settings are as they were, and otherwise a new one. */
export async function replayTables(
  context: Context,
  stored: { nodes: readonly NodeRecord[]; report: RunDiff },
  records: readonly UnsavedNode[],
  baseline: ReadonlyMap<string, NodeRecord>,
): Promise<Compared[]> {
  const diffs = new Map(stored.report.nodes.map((node) => [node.name, node]));
  const originals = new Map(stored.nodes.map((node) => [node.name, node]));
  // A proof is of the change since one baseline.
  const isMoved = records.some(
    ({ name, proof }) => proof && diffs.get(name)?.baseline?.id !== baseline.get(name)?.runId,
  );
  const proved = isMoved ? records.map((record) => ({ ...record, proof: null })) : records;
  const works = pair(proved, baseline, []).map((work): Paired | Compared => {
    const { record, before } = work;
    const [diff, original] = [diffs.get(record.name), originals.get(record.name)];
    const isStale =
      (record.snapshot && !record.change) ||
      diff?.baseline?.id !== before?.runId ||
      textOf(record.settings) !== textOf(original?.settings ?? {}) ||
      // The error of a table with settings that could not be applied is a mistake in the config of its day.
      (diff?.table?.error && original?.snapshot?.profile.unmeasured?.length);
    return isStale ? work : { stage: 'done', record, before, table: diff?.table ?? null };
  });
  const done = works.filter((work) => work.stage === 'done');
  return done.length === works.length ? done : Engine.with(context, (engine) => finishAll(engine, context, works));
}

/** Equal for settings that give the same diff. */
function textOf({ mask = [], ...settings }: TableSettings): string | undefined {
  return stringify({ ...settings, snapshot: undefined, samples: undefined, mask: mask.toSorted() });
}
