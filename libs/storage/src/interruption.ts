let interruption: AbortSignal | undefined;

/**
 * Once `signal` aborts, no request of this process waits for a store that throttles it: each throws an `AbortError`.
 * Requests that are answered go on, so that work can clean up.
 */
export function stopWaitingForStoresOn(signal: AbortSignal): void {
  interruption = signal;
}

export function currentInterruption(): AbortSignal | undefined {
  return interruption;
}
