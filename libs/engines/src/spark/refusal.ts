import type { DriftlineError } from '#model';
import { notOn } from '../query-engine.js';

/** For what Spark cannot represent, or cannot do exactly. docs/spark.md lists the kinds. */
export function notOnSpark(what: string, remedy?: string): DriftlineError {
  return notOn({ name: 'spark', title: 'Spark' }, what, remedy);
}
