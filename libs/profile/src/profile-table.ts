import type { Engine } from '#engine';
import { withConnection } from '#engines';
import { requireColumns, requireKey, type Profile } from '#model';
import type { Table } from '#sources';
import type { ProfileOptions } from './columns.js';
import { tallyTable } from './tally/tally-table.js';

/** A table's statistics. The same files always give the same profile. */
export async function profileTable(engine: Engine, table: Table, options: ProfileOptions = {}): Promise<Profile> {
  const schema = { uri: table.pin.uri, columns: table.columns };
  requireKey(options.key ?? [], schema);
  requireColumns('mask', options.mask ?? [], [schema]);
  return (await withConnection(engine, {}, (connection) => tallyTable(connection, table, options))).profile;
}
