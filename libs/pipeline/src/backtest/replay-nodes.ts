import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'safe-stable-stringify';
import { nodeConfigOf } from '#config';
import { profileNode } from '#diff';
import { Engine } from '#engine';
import type { NodeRecord } from '#history';
import { DEFAULT_MAX_SEGMENTS, TableSettings } from '#model';
import type { NodeConfig, Problem, Profile, RunDiff, TableDiff } from '#model';
import { settingsThen } from '../backfill/settings-then.js';
import { takeUnjudged, type Unjudged } from '../backfill/unjudged.js';
import { openRows } from '../steps/compare-snapshots.js';
import type { Context } from '../context.js';
import { diffNodeTables } from '../steps/diff-node-tables.js';
import { maskedIn, withCurrentMask } from '../masks/mask-node.js';
import { checksOn, identityOf, measureChecks } from '../steps/measure-checks.js';

const ROWS_GONE: Problem = {
  code: 'rows_unavailable',
  message: 'The stored profile lacks it, and the rows were not kept, or have been pruned or vacuumed.',
};

/** A run's stored nodes as today's config would have recorded them, before their verdict. */
export async function replayNodes(
  context: Context,
  nodes: readonly NodeRecord[],
  isLatest: boolean,
): Promise<{ records: NodeRecord[]; unjudged: Unjudged[] }> {
  const records: NodeRecord[] = [];
  const unjudged: Unjudged[] = [];
  for (const stored of nodes) {
    const record: NodeRecord = { ...withCurrentMask(context.config, stored), standing: 'none', outcome: null };
    records.push(record);
    if (record.snapshot === null) continue;
    const configured = nodeConfigOf(context.config, stored.pipeline, stored.name);
    const masked = maskedIn(record);
    const today = { ...configured, key: configured.key ?? stored.node.key };
    const { side } = record.snapshot;
    const profile = await profileFor(context, record, { ...settingsThen(today, side), mask: masked });
    record.snapshot = { ...record.snapshot, profile: { ...profile, masked } };
    // What an old table lacks may have been added since. What the latest lacks is a mistake, as in a check.
    const settings = TableSettings.strip().parse(today);
    const isStrict = isLatest || textOf(settings) === textOf(stored.settings);
    record.settings = isStrict ? settings : settingsThen(settings, side);
    const isMistaken = record.snapshot.profile.unmeasured?.some(({ code }) => code !== ROWS_GONE.code);
    unjudged.push(...takeUnjudged(isLatest && isMistaken ? { ...record } : record));
  }
  for (const record of records) unjudged.push(...(await addChecks(context, record, records)));
  return { records, unjudged };
}

/** The stored profile if it answers the config, or else a new one. Where the rows are gone, what still holds of it. */
async function profileFor(context: Context, stored: NodeRecord, wanted: NodeConfig): Promise<Profile> {
  const { profile } = stored.snapshot!;
  const missing = missingSettings(stored, wanted);
  if (missing.length > 0) {
    const fresh = await Engine.with(context, async (engine) => {
      const rows = await openRows(engine, context.history, stored, stored.pin!);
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

/** Runs the checks between nodes that the run has no result of, and gives those that cannot run. */
async function addChecks(context: Context, record: NodeRecord, run: readonly NodeRecord[]): Promise<Unjudged[]> {
  const { snapshot } = record;
  const missing = checksOn(context.config, record, run)
    .filter(([name, check]) => snapshot!.profile.checks?.[name]?.of !== identityOf(check))
    .map(([name]) => `checks.${name}`);
  if (snapshot === null || missing.length === 0) return [];
  const measured = await Engine.with(context, (engine) => measureChecks(engine, context, record, run));
  const checks = { ...snapshot.profile.checks, ...measured!.profile.checks };
  record.snapshot = { ...snapshot, profile: { ...snapshot.profile, checks } };
  return takeUnjudged({ ...record, snapshot: measured }).filter(({ setting }) => missing.includes(setting));
}

/** The settings for which the stored profile has no answer. */
function missingSettings({ snapshot, settings }: NodeRecord, wanted: NodeConfig): string[] {
  const { segments, measures } = snapshot!.profile;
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
  records: readonly NodeRecord[],
  baseline: ReadonlyMap<string, NodeRecord>,
): Promise<(TableDiff | null)[]> {
  const diffs = new Map(stored.report.nodes.map((node) => [node.name, node]));
  const tables = new Map(records.map(({ name }) => [name, diffs.get(name)?.table ?? null]));
  const stale = records.filter(
    ({ name, settings }, index) =>
      diffs.get(name)?.baseline?.id !== baseline.get(name)?.runId ||
      textOf(settings) !== textOf(stored.nodes[index]!.settings) ||
      // The error of a table with settings that could not be applied is a mistake in the config of its day.
      (diffs.get(name)?.table?.error && stored.nodes[index]!.snapshot?.profile.unmeasured?.length),
  );
  if (stale.length > 0) {
    const fresh = await Engine.with(context, (engine) => diffNodeTables(engine, context, baseline, stale));
    for (const [index, { name }] of stale.entries()) tables.set(name, fresh[index] ?? null);
  }
  return [...tables.values()];
}

/** Equal for settings that give the same diff. */
function textOf({ mask = [], ...settings }: TableSettings): string {
  return stringify({ ...settings, snapshot: undefined, samples: undefined, mask: mask.toSorted() })!;
}
