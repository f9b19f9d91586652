import { join, sql, type Engine } from '#engine';
import { DriftlineError } from '#model';
import { columnAt, type Table } from '#sources';
import type { Comparison } from './comparisons.js';

export interface Key {
  columns: string[];
  /** `named` and `guessed` keys come from the filter. The columns of a `named` one are called as keys are. */
  origin: 'given' | 'named' | 'guessed';
}

const KEY_NAME = /(^|[_ ])(id|key|uuid)$/i;

/** The keys that a filter suggests, the likeliest first: in `id = 7 and status = 'paid'`, the status may change. */
export function keysIn(comparisons: Comparison[]): Key[] {
  const equal = [...new Set(comparisons.filter(({ operator }) => operator === '=').map(({ column }) => column))];
  const named = equal.filter((name) => KEY_NAME.test(name) || /[a-z]I[dD]$/.test(name));
  return [
    ...(named.length > 0 ? [{ columns: named, origin: 'named' as const }] : []),
    ...(equal.length > named.length ? [{ columns: equal, origin: 'guessed' as const }] : []),
  ];
}

/** The first of `keys` that no two rows of `table` share. For a column `id`, only the `matching` rows count. */
export async function chooseKey(engine: Engine, keys: Key[], table: Table, matching: Table): Promise<Key> {
  for (const key of keys) {
    const columns = key.columns.map((name) => columnAt(table.columns.findIndex((column) => column.name === name)));
    const rows = key.columns.join().toLowerCase() === 'id' ? matching : table;
    const repeats = await engine.rows(
      sql`select 1 from ${rows.relation()} group by ${join(columns)} having count(*) > 1 limit 1`,
    );
    if (repeats.length === 0) return key;
  }
  const last = keys.at(-1)?.columns.join(', ');
  throw keyNeeded(
    table.pin.uri,
    last ? `several rows have the same ${last}` : '--where sets no column equal to a constant',
  );
}

export function keyNeeded(uri: string, reason: string): DriftlineError {
  const message = `Rows of ${uri} cannot be followed into the past: ${reason}. Name the columns that identify a row with --key.`;
  return new DriftlineError('missing_key', message);
}
