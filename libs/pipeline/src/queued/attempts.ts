import { PASSING_FAULTS } from '#engines';
import { DriftlineError, problemOf, type Problem } from '#model';

/** A crash counts as an attempt, so that a table which kills its worker cannot do so for ever. */
const MAX_ATTEMPTS = 5;

/** Faults of the worker or its disks, or of an engine, which another try may not meet. */
const PASSING = [
  'file_unreadable',
  'snapshot_failed',
  'store_full',
  'history_unavailable',
  'catalog_failed',
  ...PASSING_FAULTS,
];

export type Outcome<T> = { value: T } | { error: Problem };

/**
 * One try at a task that has been tried `attempts` times, where `count` stores that number. It rejects while the task
 * should be delivered again, and otherwise gives the value, or the error that ends the task.
 */
export async function attempt<T>(
  attempts: number,
  count: (attempts: number) => Promise<unknown>,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<Outcome<T>> {
  if (attempts >= MAX_ATTEMPTS) {
    const message = `Workers began this ${attempts} times and never finished. Check their logs and their memory.`;
    return { error: { code: 'too_many_attempts', message } };
  }
  await count(attempts + 1);
  try {
    return { value: await work() };
  } catch (error) {
    // A shutdown is no fault of the table's.
    if (signal?.aborted) await count(attempts);
    const isFinal = error instanceof DriftlineError && !PASSING.includes(error.code);
    if (signal?.aborted || (!isFinal && attempts + 1 < MAX_ATTEMPTS)) throw error;
    return { error: problemOf(error) };
  }
}
