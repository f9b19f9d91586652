import { AsyncLocalStorage } from 'node:async_hooks';

let ofProcess: AbortSignal | undefined;
const ofCall = new AsyncLocalStorage<AbortSignal>();
let running = 0;

/**
 * Once `signal` aborts, no request of this process waits for a store that throttles it: each throws an `AbortError`.
 * Requests that are answered go on, so that work can clean up.
 */
export function stopWaitingForStoresOn(signal: AbortSignal): void {
  ofProcess = signal;
}

/** The same for the requests of `work` alone. */
export async function waitingForStoresUntil<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  if (!signal || signal === ofProcess) return work();
  running++;
  try {
    return await ofCall.run(signal, work);
  } finally {
    // As in `withinRoots`.
    if (--running === 0) ofCall.disable();
  }
}

export function currentInterruptions(): (AbortSignal | undefined)[] {
  return [ofCall.getStore(), ofProcess];
}
