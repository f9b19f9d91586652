import { databaseSource } from '../../database/database-source.js';
import { serverSource } from '../../database/server-url.js';
import { listedTables } from '../../database/table-name.js';
import type { Source } from '../../source.js';
import { isTrinoUrl } from './trino-address.js';
import { extractTrino } from './trino-extract.js';
import { describeTrino, pinTrino, TRINO_SCHEMA, trinoTables, type TrinoPin } from './trino-table.js';

export const trino: Source<TrinoPin> = {
  ...databaseSource(extractTrino, 'in Trino'),
  ...serverSource(isTrinoUrl, async (engine, reference) => {
    const tables = (await trinoTables(engine, reference)).map((table) => ({ ...table, key: null }));
    return listedTables(reference, tables, TRINO_SCHEMA);
  }),
  format: 'trino',
  pin: pinTrino,
  describe: describeTrino,
  tellsRows: ({ stamp }) => stamp !== undefined,
};
