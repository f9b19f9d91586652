import { findRun, incidentParts, incidentStates, incidentsToReview, insertDeliveries, lockPipeline } from '#history';
import { entryOf, registerRoute, reportOf, silencesEndingAfter, whereaboutsOf, withdrawDeliveries } from '#history';
import type { Db, DeliveryRecord, History, Scope } from '#history';
import { alertOf } from './compose.js';
import { isSilenced, messagesDue, toldBy } from './decide.js';
import { digestOf, type Route } from './routes.js';

/** An incident that resolved longer ago, untold, is no longer news to any route. */
const NEWS_MS = 7 * 86_400_000;
/** An event that is still unread shows that no alerter was running, so a new route hears of the last hour. */
const UNREAD_NEWS_MS = 3_600_000;
const BATCH_INCIDENTS = 100;

/** Turns the state of incidents into deliveries. Any number of processes may plan the same incident, again and again. */
export class Planner {
  private constructor(
    private readonly history: History,
    private readonly routes: readonly (Route & { sinceMs: number })[],
    private readonly publicUrl: string | undefined,
  ) {}

  static async open(history: History, routes: readonly Route[], publicUrl: string | undefined): Promise<Planner> {
    const known = [];
    for (const route of routes) {
      const since = await history.write((db) => registerRoute(db, route.id, digestOf(route.filters), new Date()));
      known.push({ ...route, sinceMs: Date.parse(since) });
    }
    return new Planner(history, known, publicUrl);
  }

  /** After an event about this incident. */
  async planIncident(id: string): Promise<void> {
    await this.plan(await this.history.read((db) => incidentParts(db, id)), Date.now() - UNREAD_NEWS_MS);
  }

  /** Every incident that may have something to tell, or those of one pipeline. */
  async planAll(scope?: Scope, signal?: AbortSignal): Promise<void> {
    const sinceMs = Math.max(Date.now() - NEWS_MS, Math.min(...this.routes.map((route) => route.sinceMs)));
    const ids = await this.history.read((db) => incidentsToReview(db, new Date(sinceMs).toISOString(), scope));
    for (let start = 0; start < ids.length && !signal?.aborted; start += BATCH_INCIDENTS) {
      await this.plan(ids.slice(start, start + BATCH_INCIDENTS), Infinity);
    }
  }

  /** Takes back a claimed message that names a silenced finding, and plans what is left to say. A resolution stays. */
  async withdrawIfSilenced(delivery: DeliveryRecord): Promise<boolean> {
    const { alert, incidentId, status, kind } = delivery;
    if (status !== 'pending' || kind === 'resolved') return false;
    const silenced = await this.history.read(async (db) => {
      const silences = await silencesEndingAfter(db, alert.openedAt);
      const [state] = silences.length > 0 ? await incidentStates(db, [incidentId]) : [];
      const named = state?.findings.filter(({ id }) => alert.findings.some((finding) => finding.id === id));
      return named?.some((record) => isSilenced(record, silences, new Date())) ?? false;
    });
    if (!silenced) return false;
    await this.history.write(async (db) => {
      await lockPipeline(db, alert.pipeline);
      await withdrawDeliveries(db, delivery);
      await insertDeliveries(db, await this.deliveriesDue(db, [incidentId], Date.now() - UNREAD_NEWS_MS));
    });
    return true;
  }

  private async plan(ids: readonly string[], unreadSinceMs: number): Promise<void> {
    // Mostly there is nothing to say, and finding that out takes no lock.
    const drafts = await this.history.read((db) => this.deliveriesDue(db, ids, unreadSinceMs));
    for (const [id, pipeline] of new Map(drafts.map(({ incidentId, alert }) => [incidentId, alert.pipeline]))) {
      await this.history.write(async (db) => {
        await lockPipeline(db, pipeline);
        await insertDeliveries(db, await this.deliveriesDue(db, [id], unreadSinceMs));
      });
    }
  }

  private async deliveriesDue(db: Db, ids: readonly string[], unreadSinceMs: number): Promise<DeliveryRecord[]> {
    const now = new Date();
    const time = now.toISOString();
    const states = await incidentStates(db, ids);
    const [earliest = time] = states.map(({ incident }) => incident.openedAt).toSorted();
    const silences = await silencesEndingAfter(db, earliest);
    const upstreamIds = states.flatMap(({ incident }) => incident.upstreamId ?? []);
    const origins = upstreamIds.length > 0 ? await incidentStates(db, upstreamIds) : [];
    const due: DeliveryRecord[] = [];
    for (const { incident, findings, deliveries } of states) {
      const origin = origins.find((state) => state.incident.id === incident.upstreamId);
      for (const route of this.routes) {
        const planned = deliveries.filter((delivery) => delivery.route === route.id);
        const newsSinceMs = Math.max(now.getTime() - NEWS_MS, Math.min(route.sinceMs, unreadSinceMs));
        const newsSince = new Date(newsSinceMs).toISOString();
        const upstream = origin && { ...origin, planned: origin.deliveries.filter((one) => one.route === route.id) };
        const situation = { incident, findings, silences, filters: route.filters, planned, newsSince, upstream };
        let step = (planned.at(-1)?.step ?? -1) + 1;
        for (const message of messagesDue(situation, now)) {
          const run = await findRun(db, incident, incident.lastRun);
          const [baselineId, report] = [run?.baselineId ?? null, run && (await reportOf(db, run))];
          const entry = findings[0] && entryOf({ ...findings[0].finding, source: incident.source });
          const table = run && entry ? (await whereaboutsOf(db, run, entry)).table : null;
          const evidence = { publicUrl: this.publicUrl, baselineId, report, table };
          const alert = alertOf(route, incident, message, evidence, now);
          const identity = { id: alert.id, route: route.id, incidentId: incident.id, step: step++, kind: message.kind };
          due.push({ ...identity, ...UNTRIED, alert, told: toldBy(message), createdAt: time, dueAt: time });
        }
      }
    }
    return due;
  }
}

const UNTRIED = { status: 'pending', failures: 0, refusals: 0, leasedUntil: '', error: null } as const;
