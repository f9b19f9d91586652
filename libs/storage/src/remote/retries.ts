import { setTimeout as sleep } from 'node:timers/promises';
import { currentInterruptions } from '../interruption.js';
import type { Failure } from './bucket.js';
import { isThrottling, isTransient } from './failures.js';
import { TRIES } from './settings.js';

/** How long one request pauses in all for a store that throttles it. */
const PATIENCE_MS = 120_000;
const LONGEST_PAUSE_MS = 10_000;

export const clock = {
  pause: (milliseconds: number, signal: AbortSignal): Promise<void> => sleep(milliseconds, undefined, { signal }),
};

/** An abort during a pause. It is no fault of the store's, and must not be reported as one. */
export function isInterruption(error: unknown): boolean {
  return error instanceof Interruption;
}

class Interruption extends Error {
  override name = 'AbortError';
}

/**
 * Sends a request that is safe to repeat until it succeeds, and otherwise throws its last error. A store that is down
 * gets a few quick tries. One that asks for less traffic is alive, so it is waited for.
 */
export async function withRetries<T>(
  send: () => Promise<T>,
  failureOf: (error: unknown) => Failure,
  signal?: AbortSignal,
): Promise<T> {
  let [faults, refusals, patienceMs] = [0, 0, PATIENCE_MS];
  for (;;) {
    try {
      return await send();
    } catch (error) {
      signal?.throwIfAborted();
      const failure = failureOf(error);
      if (isThrottling(failure)) {
        if (patienceMs <= 0) throw error;
        const pauseMs = Math.min(Math.max(backoffMs(++refusals), askedMs(failure)), patienceMs);
        patienceMs -= pauseMs;
        await pause(pauseMs, signal, ...currentInterruptions());
      } else {
        if (!isTransient(failure) || ++faults >= TRIES) throw error;
        await pause(backoffMs(faults), signal);
      }
    }
  }
}

/** At random, so that requests which were refused together do not come back together. */
function backoffMs(count: number): number {
  return Math.min(100 * 2 ** count, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
}

/** Retry-After gives seconds or a date (RFC 9110, 10.2.3). */
function askedMs({ retryAfter = '' }: Failure): number {
  return /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 || 0 : Date.parse(retryAfter) - Date.now() || 0;
}

async function pause(milliseconds: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  await clock.pause(milliseconds, AbortSignal.any(signals.filter((signal) => signal !== undefined))).catch(() => {
    throw new Interruption('Stopped while waiting for the store.');
  });
}
