import { z } from 'zod';
import { pipelineConfigOf, type Config } from '#config';
import { allOpenIncidents, isRetired, lastRuns, lastStarts, listRetirements, nextTicks, pageOf } from '#history';
import { LAST_TIME_MS, readCursor, runsStates, silencesEndingAfter } from '#history';
import type { Db, OpenIncident, PageRequest, RunsState, Scope, SilenceRecord } from '#history';
import {
  AttentionStatus,
  coversAll,
  DEFAULT_ENVIRONMENT,
  ERROR_RULES,
  groupBy,
  isCovered,
  may,
  pipelinesOf,
} from '#model';
import type { AttentionPage, AttentionRow, Caller, Incident } from '#model';
import type { Context } from '../context.js';
import { GRACE_MS, isShortOfHabit, LEAST_RUNS_KEPT, rhythmOf, type Rhythm } from './overdue.js';

export interface AttentionQuery extends PageRequest {
  /** Each word is part of the name of the pipeline, its environment, an owner, or an open incident's source. */
  search?: string;
  environment?: string;
  owner?: string;
  status?: readonly AttentionStatus[];
}

const RECENT_RUNS = 14;
/** Each is tried in turn for a pipeline whose runs so far span under three weeks. The last holds a week of minutes. */
const DEPTHS = [LEAST_RUNS_KEPT, 900, 12_000];
const Position = z.tuple([z.int(), z.string(), z.string()]);
type Position = z.infer<typeof Position>;

/** All that is known of a pipeline in one environment. */
interface Facts extends Scope {
  runs: RunsState | null;
  incidents: OpenIncident[];
  silences: SilenceRecord[];
  retired: boolean;
  /** When a worker is next to look at its tables, if one has since its last run. */
  nextLookMs?: number;
  /** Learned only where it is needed. Null for a pipeline with no habit. */
  rhythm?: Rhythm | null;
}

/** Every pipeline that the caller may read, the most pressing first, and then by name. */
export function listAttention(
  { history, config, now = new Date() }: Context,
  query: AttentionQuery,
  caller?: Caller,
): Promise<AttentionPage> {
  const after = query.cursor === undefined ? undefined : readCursor(query.cursor, Position);
  return history.read(async (db) => {
    const all = await loadFacts(db, config, now, caller);
    const found = all.filter((facts) => matches(config, facts, query));
    await learnRhythms(db, found, (facts) => mayHaveStopped(facts, now));
    const ranked = found.map((facts) => ({ facts, ...standingOf(facts, now) }));
    const wanted = ranked.filter(({ status }) => query.status?.includes(status) ?? true);
    const rest = wanted.filter(({ position }) => !after || compare(position, after) > 0);
    rest.sort((a, b) => compare(a.position, b.position));
    const { items, next } = pageOf(rest, query.limit, ({ position }) => position);

    const shown = items.map(({ facts }) => facts);
    await learnRhythms(db, shown, ({ rhythm }) => rhythm === undefined);
    const runs = await lastRuns(db, shown, RECENT_RUNS);
    const countOf = (status: AttentionStatus): number => ranked.filter((one) => one.status === status).length;
    return {
      items: items.map(({ facts, status, silenced, incident }, index): AttentionRow => {
        const [recent = [], overdueMs] = [runs[index], overdueMsOf(facts)];
        return {
          pipeline: facts.pipeline,
          environment: facts.environment,
          status,
          owner: pipelineConfigOf(config, facts.pipeline)?.owner ?? incident?.owner ?? null,
          silenced,
          incident,
          openIncidents: facts.incidents.length,
          lastRun: recent[0] ?? null,
          recent: recent.map((run) => ({
            id: run.id,
            startedAt: run.startedAt,
            status: run.status,
            accepted: run.accepted,
          })),
          usualGapMs: facts.rhythm?.usualGapMs ?? null,
          overdueAt: overdueMs === undefined ? null : new Date(Math.min(overdueMs, LAST_TIME_MS)).toISOString(),
        };
      }),
      next,
      total: wanted.length,
      counts: Object.fromEntries(AttentionStatus.options.map((one) => [one, countOf(one)])) as AttentionPage['counts'],
      owners: [...new Set(all.flatMap((facts) => ownersOf(config, facts)))].toSorted(),
      environments: [...new Set(all.map(({ environment }) => environment))].toSorted(),
    };
  });
}

const keyOf = ({ pipeline, environment }: Scope): string => `${pipeline}\0${environment}`;

async function loadFacts(db: Db, config: Config, now: Date, caller?: Caller): Promise<Facts[]> {
  const pipelines = caller && pipelinesOf(caller);
  const states = await runsStates(db, pipelines);
  const incidents = groupBy(await allOpenIncidents(db, pipelines), ({ incident }) => keyOf(incident));
  const silences = groupBy(await silencesEndingAfter(db, now.toISOString()), ({ pipeline }) => pipeline);
  const retirements = new Map((await listRetirements(db)).map((one) => [keyOf(one), one.at]));
  const ticks = await nextTicks(db);
  const factsOf = ({ pipeline, environment }: Scope, runs: RunsState | null): Facts => {
    const key = keyOf({ pipeline, environment });
    const tick = pipelineConfigOf(config, pipeline)?.schedule && ticks.get(`watch ${environment} ${pipeline}`);
    return {
      pipeline,
      environment,
      runs,
      incidents: incidents.get(key) ?? [],
      silences: [...(silences.get(pipeline) ?? []), ...(silences.get(null) ?? [])],
      retired: isRetired(retirements.get(key), runs),
      nextLookMs: tick && runs && tick >= runs.startedAt ? Date.parse(tick) : undefined,
    };
  };
  const seen = new Set(states.map(({ pipeline }) => pipeline));
  const unseen = Object.keys(config.pipelines).filter(
    (name) => !seen.has(name) && (!caller || may(caller, 'read', name)),
  );
  return [
    ...states.map((runs) => factsOf(runs, runs)),
    ...unseen.map((pipeline) => factsOf({ pipeline, environment: DEFAULT_ENVIRONMENT }, null)),
  ];
}

function ownersOf(config: Config, { pipeline, incidents }: Facts): string[] {
  return [
    pipelineConfigOf(config, pipeline)?.owner ?? [],
    ...incidents.map(({ incident }) => incident.owner ?? []),
  ].flat();
}

/** A summary is not searched, as it may hold values that the caller may not see. */
function matches(config: Config, facts: Facts, { search, environment, owner }: AttentionQuery): boolean {
  if (environment !== undefined && facts.environment !== environment) return false;
  if (owner !== undefined && !ownersOf(config, facts).includes(owner)) return false;
  if (!search) return true;
  const sources = facts.incidents.map(({ incident }) => incident.source);
  const text = folded([facts.pipeline, facts.environment, ...ownersOf(config, facts), ...sources].join(' '));
  return folded(search)
    .split(/\s+/)
    .every((word) => text.includes(word));
}

const folded = (text: string): string => text.normalize().toUpperCase();

/** A schedule records a run only when a table changes, and itself raises a table that stands still. It stops with its worker. */
function overdueMsOf({ nextLookMs, rhythm }: Facts): number | undefined {
  return nextLookMs === undefined ? rhythm?.overdueMs : nextLookMs + GRACE_MS;
}

function mayHaveStopped({ runs, retired, nextLookMs }: Facts, now: Date): boolean {
  return runs !== null && !retired && nextLookMs === undefined && Date.parse(runs.startedAt) + GRACE_MS < now.getTime();
}

async function learnRhythms(db: Db, all: readonly Facts[], isWanted: (facts: Facts) => boolean): Promise<void> {
  let unsure = all.filter(isWanted);
  for (const depth of DEPTHS) {
    if (unsure.length === 0) return;
    const found = await lastStarts(db, unsure, depth);
    unsure = unsure.filter((facts, index) => {
      const starts = found[index] ?? [];
      facts.rhythm = rhythmOf(starts) ?? null;
      return starts.length === depth && isShortOfHabit(starts);
    });
  }
}

interface Trouble {
  status: AttentionStatus;
  silenced: boolean;
  incident?: Incident;
}

function troublesOf(facts: Facts, now: Date): Trouble[] {
  const { runs, silences } = facts;
  const troubles = facts.incidents.flatMap(({ incident, findings }) =>
    findings.map(({ rule, severity, finding }): Trouble => ({
      status: ERROR_RULES.includes(rule) ? 'error' : severity,
      silenced: silences.some((silence) => isCovered(silence, facts, JSON.parse(finding))),
      incident,
    })),
  );
  const silenced = silences.some((silence) => coversAll(silence, facts));
  const isUntold =
    runs?.isUntracked || (runs?.verdict === 'error' && !troubles.some(({ status }) => status === 'error'));
  if (isUntold && runs?.verdict && runs.verdict !== 'ok') troubles.push({ status: runs.verdict, silenced });
  if ((overdueMsOf(facts) ?? Infinity) < now.getTime()) troubles.push({ status: 'stopped', silenced });
  return troubles;
}

const rankOf = (status: AttentionStatus): number => AttentionStatus.options.indexOf(status);

/** The troubles that nobody has silenced come first, then the silenced ones, then the pipelines that have none. */
function standingOf(
  facts: Facts,
  now: Date,
): Pick<AttentionRow, 'status' | 'silenced' | 'incident'> & { position: Position } {
  const { pipeline, environment, runs, retired } = facts;
  const troubles = troublesOf(facts, now).toSorted((a, b) => rankOf(a.status) - rankOf(b.status));
  const heard = troubles.filter(({ silenced }) => !silenced);
  const calm = runs === null ? 'waiting' : runs.verdict === null ? 'pending' : 'ok';
  const status = retired ? 'retired' : (troubles[0]?.status ?? calm);
  const [tier, leading] =
    retired || troubles.length === 0 ? [2, status] : heard[0] ? [0, heard[0].status] : [1, status];
  return {
    status,
    silenced: tier === 1,
    incident: [...heard, ...troubles].find(({ incident }) => incident)?.incident ?? null,
    position: [tier * AttentionStatus.options.length + rankOf(leading), pipeline, environment],
  };
}

function compare(a: Position, b: Position): number {
  const order = (left: string, right: string): number => Number(left > right) - Number(left < right);
  return a[0] - b[0] || order(a[1], b[1]) || order(a[2], b[2]);
}
