import { arrivalTime, claimDelivery, pauseRoute, settleDelivery, type DeliveryRecord, type History } from '#history';
import type { Endpoint } from './channels/channel.js';
import { CHANNELS } from './channels/index.js';
import type { Planner } from './planner.js';
import { afterAttempt, isWorthReminding } from './retry.js';
import type { Route } from './routes.js';

/** Longer than a usual attempt. A delivery whose process died is taken up again after this long. */
const LEASE_MS = 20_000;

export interface Target extends Route {
  endpoint: Endpoint;
}

export interface Attempt {
  /** As the attempt left it. Its `error` is null if the receiver took it. */
  delivery: DeliveryRecord;
  isReminder: boolean;
}

/** Claims a route's next delivery, tries it once and records the outcome. Null if nothing was sent. */
export async function sendNext(
  history: History,
  planner: Planner,
  { id, channel: name, endpoint }: Target,
  usualTimeoutMs: number,
  signal: AbortSignal,
): Promise<Attempt | null> {
  const channel = CHANNELS[name];
  const { timeoutMs = usualTimeoutMs, quota } = channel;
  const claimed = await history.write(async (db) => {
    const delivery = await claimDelivery(db, id, new Date(), fromNow(LEASE_MS + (channel.timeoutMs ?? 0)));
    if (delivery && channel.spacingMs > 0) await pauseRoute(db, id, fromNow(channel.spacingMs));
    return delivery;
  });
  if (claimed === null || (await planner.withdrawIfSilenced(claimed))) return null;
  const isReminder = claimed.status === 'standing';
  // With no server its turn may come days later, when it would be passed on as news.
  if (isReminder && !isWorthReminding(claimed.alert, new Date())) {
    await history.write((db) => settleDelivery(db, claimed, { status: 'delivered' }));
    return null;
  }

  const timeout = AbortSignal.timeout(timeoutMs);
  const outcome = await endpoint.send(claimed.alert, { isReminder, signal: AbortSignal.any([signal, timeout]) });
  if (outcome.result === 'failed' && timeout.aborted) outcome.error = `no answer in ${timeoutMs / 1000} s`;
  else if (outcome.result === 'failed' && signal.aborted) outcome.error = 'stopped before the answer came';
  const changes = afterAttempt(claimed, outcome, channel, new Date(), Math.random());
  // `Retry-After` speaks for the receiver, so it holds back the route's other messages too.
  const pauseMs = Math.max(channel.spacingMs, (outcome.result === 'failed' && outcome.retryAfterMs) || 0);
  await history.write(async (db) => {
    if (pauseMs > 0) await pauseRoute(db, id, fromNow(pauseMs));
    await settleDelivery(db, claimed, changes);
    const oldest = quota && (await arrivalTime(db, id, quota.messages));
    if (quota && oldest) await pauseRoute(db, id, new Date(oldest.getTime() + quota.withinMs));
  });
  return { delivery: { ...claimed, ...changes }, isReminder };
}

const fromNow = (waitMs: number): Date => new Date(Date.now() + waitMs);
