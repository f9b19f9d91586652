import type { DriftlineError } from '#model';
import { notOn } from '../query-engine.js';

export function notOnPostgres(what: string, remedy?: string): DriftlineError {
  return notOn({ name: 'postgres', title: 'PostgreSQL' }, what, remedy);
}
