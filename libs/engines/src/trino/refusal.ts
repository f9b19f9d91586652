import type { DriftlineError } from '#model';
import { notOn } from '../query-engine.js';

export const TRINO_ENGINE = { name: 'trino', title: 'Trino' } as const;

/** For what Trino cannot do exactly. Unless the user named this engine, the rows are then copied. */
export function notOnTrino(what: string, remedy?: string): DriftlineError {
  return notOn(TRINO_ENGINE, what, remedy);
}
