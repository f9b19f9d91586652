import { setTimeout as sleep } from 'node:timers/promises';
import { deploymentOf, type Config } from '#config';
import { hastenDeliveries, nextDueTimes, pendingDeliveries, type History, type Scope } from '#history';
import { counted, messageOf } from '#model';
import { endpointOf } from './endpoint.js';
import { Planner } from './planner.js';
import { routesOf } from './routes.js';
import { sendNext, type Target } from './send-next.js';

const TIMEOUT_MS = 5000;
/** How long a route is tried with no success. */
const PATIENCE_MS = 4000;
/** How long a route that keeps taking messages is served: Slack takes one a second. */
const MAX_TOTAL_MS = 60_000;

/**
 * Alerts with no server: plans one pipeline's, and sends all that wait. It leaves the outbox alone. It never rejects,
 * and resolves to a sentence for each thing that went wrong.
 */
export async function deliverNow(
  {
    history,
    config,
    signal = new AbortController().signal,
  }: { history: History; config: Config; signal?: AbortSignal },
  scope: Scope,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string[]> {
  const routes = routesOf(config);
  if (routes.length === 0) return [];
  return orTrouble(async () => {
    const planner = await Planner.open(history, routes, deploymentOf(env).publicUrl);
    await planner.planAll(scope, signal);
    const ids = routes.map(({ id }) => id);
    await history.write((db) => hastenDeliveries(db, ids, new Date()));
    const drained = routes.map((route) =>
      orTrouble(() => drain(history, planner, { ...route, endpoint: endpointOf(config, route, env) }, signal)),
    );
    return (await Promise.all(drained)).flat();
  });
}

async function orTrouble(work: () => Promise<string[]>): Promise<string[]> {
  try {
    return await work();
  } catch (error) {
    return [`Alerts wait for the next check. ${messageOf(error)}`];
  }
}

async function drain(history: History, planner: Planner, target: Target, signal: AbortSignal): Promise<string[]> {
  const troubles = new Set<string>();
  const lastMs = Date.now() + MAX_TOTAL_MS;
  let deadlineMs = Date.now() + PATIENCE_MS;
  while (!signal.aborted) {
    const due = (await history.read((db) => nextDueTimes(db, [target.id], new Date()))).get(target.id);
    if (due === undefined || Math.max(due.getTime(), Date.now()) > deadlineMs) break;
    await sleep(Math.max(1, due.getTime() - Date.now()), undefined, { signal });
    const attempt = await sendNext(history, planner, target, TIMEOUT_MS, signal);
    if (attempt === null) continue;
    const { error, status, incidentId } = attempt.delivery;
    if (error === null) deadlineMs = Math.min(lastMs, Date.now() + PATIENCE_MS);
    else if (attempt.isReminder) troubles.add(`${target.label} was not reminded of the open incidents (${error}).`);
    else if (status === 'abandoned') {
      troubles.add(`Gave up telling ${target.label} of incident ${incidentId} (${error}). Check the route's settings.`);
    }
  }

  const now = new Date().toISOString();
  const waiting = (await history.read((db) => pendingDeliveries(db, target.id))).filter(
    ({ leasedUntil }) => leasedUntil <= now,
  );
  if (waiting.length > 0) {
    const reason = waiting.find(({ error }) => error !== null)?.error ?? 'out of time';
    const what = `${counted(waiting.length, 'alert')} could not be delivered to ${target.label}`;
    troubles.add(`${what} (${reason}). The next check tries again.`);
  }
  return [...troubles];
}
