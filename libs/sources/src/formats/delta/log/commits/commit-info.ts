import { MASKED, type Operation } from '#model';
import type { Action } from '../actions.js';

export interface CommitInfo extends Pick<Operation, 'operation' | 'metrics' | 'parameters'> {
  inCommitTimestamp?: number;
  /** When the writer says that it made the commit. Time travel does not go by this. */
  writtenMs?: number;
}

const YEAR_10000_MS = Date.UTC(10_000, 0);
const NUMBER = /^-?\d+(\.\d+)?$/;
const CREDENTIAL =
  /secret|passw|pwd|token|credential|(access|account|api|private)[._-]?key|\b(sas|sig|signature)\b|:\/\/[^/@\s]*:[^@\s]*@/i;

/** What a commit says of itself. Any writer may put anything there, so what does not fit is left out. */
export function commitInfoOf(actions: Action[]): CommitInfo {
  const info = fieldsOf(actions);
  // Spark writes its metrics as text.
  const metrics = entriesOf(info.operationMetrics).flatMap(([name, amount]) =>
    typeof amount === 'number' || (typeof amount === 'string' && NUMBER.test(amount)) ? [[name, Number(amount)]] : [],
  );
  const parameters = entriesOf(info.operationParameters).map(([name, given]) => {
    const text = typeof given === 'string' ? given : JSON.stringify(given);
    return [name, CREDENTIAL.test(`${name} ${text}`) ? MASKED : text];
  });
  return {
    operation: typeof info.operation === 'string' ? info.operation : null,
    ...(metrics.length > 0 && { metrics: Object.fromEntries(metrics) }),
    ...(parameters.length > 0 && { parameters: Object.fromEntries(parameters) }),
    ...(isTime(info.inCommitTimestamp) && { inCommitTimestamp: info.inCommitTimestamp }),
    ...(isTime(info.timestamp) && { writtenMs: info.timestamp }),
  };
}

/** False where a commit moves rows between files at most. */
export function changesRows(actions: Action[]): boolean {
  // A RESTORE may repeat old actions with the flags that they had then.
  if (fieldsOf(actions).operation === 'RESTORE') return true;
  return actions.some(
    ({ add, remove }) => (add && add.dataChange !== false) || (remove && remove.dataChange !== false),
  );
}

export function operationOf(version: number, modifiedMs: number, info: CommitInfo): Operation {
  const { operation, inCommitTimestamp = modifiedMs, writtenMs: _, ...details } = info;
  return { version, operation, timestamp: new Date(inCommitTimestamp).toISOString(), ...details };
}

function isTime(ms: unknown): ms is number {
  return typeof ms === 'number' && ms > 0 && ms < YEAR_10000_MS;
}

function fieldsOf(actions: Action[]): Record<string, unknown> {
  return Object.fromEntries(entriesOf(actions.find((action) => action.commitInfo)?.commitInfo));
}

function entriesOf(object: unknown): [string, unknown][] {
  return typeof object === 'object' && object !== null ? Object.entries(object) : [];
}
