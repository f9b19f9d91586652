import { DriftlineError } from '#model';
import type { NodeReplay } from './node-replay.js';

/** One experiment among several: undefined if it cannot be made. Only the end of the sandbox's time stops them all. */
export async function attempt<T>({ sandbox }: NodeReplay, experiment: Promise<T>): Promise<T | undefined> {
  try {
    return await experiment;
  } catch (error) {
    sandbox.engine.signal?.throwIfAborted();
    if (error instanceof DriftlineError) return undefined;
    throw error;
  }
}
