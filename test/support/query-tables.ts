import { join } from 'node:path';
import { Engine } from '#engine';
import { openTable, pinTable } from '#sources';
import { tempFolder } from './folders.js';
import { writeParquet } from './parquet.js';

/** One engine for a test file, and a way to open a query's rows on it as a Parquet table. */
export function queryTables() {
  const folder = tempFolder();
  let engine: Engine;
  let files = 0;
  beforeAll(async () => {
    engine = await Engine.open();
  });
  afterAll(() => engine.close());
  return {
    engine: () => engine,
    tableOf: async (query: string, copyOptions?: string) => {
      const path = await writeParquet(join(folder, `t${files++}.parquet`), query, copyOptions);
      return openTable(engine, await pinTable(engine, path));
    },
  };
}
