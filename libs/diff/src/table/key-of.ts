import type { Engine } from '#engine';
import { planDiff } from '#model';
import type { Table } from '#sources';
import { suggestKey } from './suggest-key.js';

/** Columns outside `exclude` that are unique in one table, if any are found. */
export async function keyOf(engine: Engine, table: Table, exclude: string[]): Promise<string[] | null> {
  const schema = { uri: table.pin.uri, columns: table.columns };
  const { suggestedKey } = await suggestKey(engine, planDiff(schema, schema, { exclude }), {
    left: table,
    right: table,
  });
  return suggestedKey ?? null;
}
