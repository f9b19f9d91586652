import { In, LessThan, LessThanOrEqual, MoreThanOrEqual, Not, type SelectQueryBuilder } from 'typeorm';
import type { Alert, AlertKind, Severity } from '#model';
import { entity, integer, json, nullable, primary, text } from '../database/columns.js';
import { insertRows, updateRows, type Db } from '../database/database.js';
import { Silences } from '../incidents/silences.js';

export interface RouteRecord {
  /** A hash, which reveals nothing of the route's URL. */
  id: string;
  filters: string;
  /** When the route was first seen with these filters. */
  since: string;
  /** The receiver's rate limit or `Retry-After`, which all processes observe. */
  notBefore: string;
}

export interface DeliveryRecord {
  id: string;
  route: string;
  incidentId: string;
  /** Orders the messages of one incident and route. */
  step: number;
  kind: AlertKind;
  alert: Alert;
  /** The severity of each kind of finding that it tells of. Null where only `alert` says so. */
  told: Record<string, Severity> | null;
  /** `standing` is delivered, to a receiver that has to be reminded of it. */
  status: 'pending' | 'standing' | 'delivered' | 'abandoned';
  failures: number;
  /** The failures that trying again is unlikely to mend. */
  refusals: number;
  createdAt: string;
  /** Once it is `delivered`, when it arrived. */
  dueAt: string;
  /** Empty when no process is sending it. */
  leasedUntil: string;
  error: string | null;
}

export const AlertRoutes = entity<RouteRecord>('alert_routes', {
  id: primary(text),
  filters: text,
  since: text,
  notBefore: text,
});

export const Deliveries = entity<DeliveryRecord>('deliveries', {
  id: primary(text),
  route: text,
  incidentId: text,
  step: integer,
  kind: text,
  alert: json,
  told: nullable(json),
  status: text,
  failures: integer,
  refusals: integer,
  createdAt: text,
  dueAt: text,
  leasedUntil: text,
  error: nullable(text),
});

const LIVE = In(['pending', 'standing']);

/** Resolves to the time since which the route has had these filters. */
export async function registerRoute(db: Db, id: string, filters: string, now: Date): Promise<string> {
  const since = now.toISOString();
  await insertRows(db, AlertRoutes, [{ id, filters, since, notBefore: '' }], { ignoreRepeats: true });
  await updateRows(db, AlertRoutes, { id, filters: Not(filters) }, { filters, since });
  return (await db.findOneByOrFail(AlertRoutes, { id })).since;
}

export async function pauseRoute(db: Db, id: string, until: Date): Promise<void> {
  const notBefore = until.toISOString();
  await updateRows(db, AlertRoutes, { id, notBefore: LessThan(notBefore) }, { notBefore });
}

export function insertDeliveries(db: Db, deliveries: readonly DeliveryRecord[]): Promise<void> {
  return insertRows(db, Deliveries, deliveries, { ignoreRepeats: true });
}

/** When each route that has something to send may next send it. A time may be in the past. */
export async function nextDueTimes(db: Db, routes: readonly string[], now: Date): Promise<Map<string, Date>> {
  const rows: { route: string; dueAt: string; notBefore: string }[] = await inTurn(db, routes, now)
    .innerJoin(AlertRoutes.options.name, 'r', 'r.id = d.route')
    .select('d.route', 'route')
    .addSelect('r.notBefore', 'notBefore')
    .addSelect('min(case when d.leasedUntil > d.dueAt then d.leasedUntil else d.dueAt end)', 'dueAt')
    .groupBy('d.route')
    .addGroupBy('r.notBefore')
    .getRawMany();
  return new Map(rows.map(({ route, dueAt, notBefore }) => [route, new Date(dueAt > notBefore ? dueAt : notBefore)]));
}

/** Leases the route's next delivery that is due, news before reminders. Call it in a transaction. */
export async function claimDelivery(db: Db, route: string, now: Date, until: Date): Promise<DeliveryRecord | null> {
  const passed = LessThanOrEqual(now.toISOString());
  // Changes nothing, and locks the route's row: its claims take turns.
  if ((await updateRows(db, AlertRoutes, { id: route, notBefore: passed }, { id: route })) === 0) return null;
  const found = await inTurn(db, [route], now)
    .andWhere({ dueAt: passed, leasedUntil: passed })
    .orderBy({ 'd.status': 'ASC', 'd.dueAt': 'ASC', 'd.id': 'ASC' })
    .limit(1)
    .getOne();
  if (found === null) return null;
  const { id, incidentId, step } = found;
  const leasedUntil = until.toISOString();
  if ((await updateRows(db, Deliveries, { id, status: LIVE, leasedUntil: passed }, { leasedUntil })) === 0) return null;
  const heard = { incidentId, route, step: LessThan(step), status: In(['standing', 'delivered']) };
  if (found.kind === 'resolved' && !(await db.existsBy(Deliveries, heard))) {
    // The receiver never heard of the incident.
    await updateRows(db, Deliveries, { id }, { status: 'abandoned', leasedUntil: '' });
    return null;
  }
  return { ...found, leasedUntil };
}

/** Ends a lease, unless another process has taken it over. */
export async function settleDelivery(db: Db, claimed: DeliveryRecord, changes: Partial<DeliveryRecord>): Promise<void> {
  await updateRows(
    db,
    Deliveries,
    { id: claimed.id, leasedUntil: claimed.leasedUntil },
    { ...changes, leasedUntil: '' },
  );
  if (changes.status === 'pending') return;
  // Not at the claim: a message that is withdrawn leaves the reminders of the one before it going.
  const replaced = { incidentId: claimed.incidentId, route: claimed.route, step: LessThan(claimed.step) };
  await updateRows(db, Deliveries, { ...replaced, status: 'standing' }, { status: 'delivered' });
}

/** Takes back a message that has not been delivered, and those that wait behind it. */
export async function withdrawDeliveries(db: Db, { incidentId, route, step }: DeliveryRecord): Promise<void> {
  await db.delete(Deliveries, { incidentId, route, step: MoreThanOrEqual(step), status: 'pending' });
}

/** Ends the backoff of everything that these routes have to send. A route's own pause still holds. */
export async function hastenDeliveries(db: Db, routes: readonly string[], now: Date): Promise<void> {
  const dueAt = now.toISOString();
  await db.update(Deliveries, { route: In(routes), status: LIVE, dueAt: Not(LessThanOrEqual(dueAt)) }, { dueAt });
}

/** When a route's `nth` latest message arrived. */
export async function arrivalTime(db: Db, route: string, nth: number): Promise<Date | undefined> {
  const where = { route, status: 'delivered' } as const;
  const [found] = await db.find(Deliveries, { where, order: { dueAt: 'DESC' }, skip: nth - 1, take: 1 });
  return found && new Date(found.dueAt);
}

export function pendingDeliveries(db: Db, route: string): Promise<DeliveryRecord[]> {
  return db.findBy(Deliveries, { route, status: 'pending' });
}

/**
 * Removes the silences that ended before `before`, and the older deliveries of incidents that have been removed.
 * While an incident is kept, its deliveries are what stops it from being told again.
 */
export async function pruneAlerts(db: Db, before: Date): Promise<void> {
  const old = LessThan(before.toISOString());
  await db.delete(Silences, { until: old });
  await db
    .createQueryBuilder()
    .delete()
    .from(Deliveries)
    .where({ createdAt: old })
    .andWhere('not exists (select 1 from incidents i where i.id = deliveries."incidentId")')
    .execute();
}

/** A message waits for the earlier ones of its incident, and a reminder ends once there is a later message. */
function inTurn(db: Db, routes: readonly string[], now: Date): SelectQueryBuilder<DeliveryRecord> {
  return db
    .createQueryBuilder(Deliveries, 'd')
    .where({ route: In(routes), status: LIVE })
    .andWhere(
      `not exists (
        select 1 from deliveries o
        where o."incidentId" = "d"."incidentId" and o.route = "d"."route" and (
          (o.step < "d"."step" and (o.status = 'pending' or (o.status = 'standing' and o."leasedUntil" > :clock)))
          or (o.step > "d"."step" and "d"."status" = 'standing')))`,
      { clock: now.toISOString() },
    );
}
