import type { DeliveryRecord } from '#history';
import { retryAfterMs, type Alert } from '#model';

/** `refused` is an answer that only a change of the config or of the receiver can mend. `isGone` asks for no more. */
export type Outcome =
  | { result: 'delivered' }
  | { result: 'refused'; error: string; isGone?: boolean }
  | { result: 'failed'; error: string; retryAfterMs?: number };

const BACKOFF = {
  failed: { firstMs: 500, mostMs: 300_000 },
  refused: { firstMs: 60_000, mostMs: 3_600_000 },
};
/** With no server, a week may hold a single attempt. */
const LEAST_ATTEMPTS = 8;
const MAX_AGE_MS = 7 * 86_400_000;
const MAX_RETRY_AFTER_MS = 86_400_000;
/** Alertmanager asks for this, as it may restart before it has passed a resolution on. */
const REMIND_RESOLVED_MS = 300_000;

export function outcomeOf(status: number, retryAfter: string | null, now: Date): Outcome {
  if (status >= 200 && status < 300) return { result: 'delivered' };
  if (status < 400) return { result: 'refused', error: `HTTP ${status}, and redirects are not followed` };
  const error = `HTTP ${status}`;
  if (status < 500 && ![408, 425, 429].includes(status)) return { result: 'refused', error, isGone: status === 410 };
  const waitMs = retryAfterMs(retryAfter, now);
  return { result: 'failed', error, retryAfterMs: waitMs && Math.min(waitMs, MAX_RETRY_AFTER_MS) };
}

/** What an attempt makes of its delivery. `jitter`, from 0 to 1, keeps the retries of many apart. */
export function afterAttempt(
  delivery: DeliveryRecord,
  outcome: Outcome,
  { remindEveryMs }: { remindEveryMs?: number },
  now: Date,
  jitter: number,
): Partial<DeliveryRecord> {
  const after = (waitMs: number): string => new Date(now.getTime() + waitMs).toISOString();
  const error = outcome.result === 'delivered' ? null : outcome.error;
  if (outcome.result === 'delivered' || delivery.status === 'standing') {
    const reminds = remindEveryMs !== undefined && isWorthReminding(delivery.alert, now);
    return reminds
      ? { status: 'standing', dueAt: after(remindEveryMs), error }
      : { status: 'delivered', dueAt: after(0), error };
  }

  const failures = delivery.failures + 1;
  const refusals = delivery.refusals + Number(outcome.result === 'refused');
  const isGone = outcome.result === 'refused' && outcome.isGone;
  if (isGone || (failures >= LEAST_ATTEMPTS && after(-MAX_AGE_MS) > delivery.createdAt)) {
    return { status: 'abandoned', failures, refusals, error };
  }
  const { firstMs, mostMs } = BACKOFF[outcome.result];
  const backoffMs = Math.min(mostMs, firstMs * 2 ** ((outcome.result === 'refused' ? refusals : failures) - 1));
  return { status: 'pending', failures, refusals, error, dueAt: after(backoffMs * (1 - jitter / 4)) };
}

export function isWorthReminding({ resolution, timestamp }: Alert, now: Date): boolean {
  return resolution === null || now.getTime() < Date.parse(timestamp) + REMIND_RESOLVED_MS;
}
