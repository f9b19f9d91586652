import { randomUUID } from 'node:crypto';
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sql, value, type Engine, type Sql } from '#engine';

const DELTA_TYPES: Record<string, string> = { BIGINT: 'long', VARCHAR: 'string' };

/** Overwrites the demo's Delta table with a relation's rows. It writes the one file a version, and no more of Delta. */
export async function overwriteDelta(engine: Engine, folder: string, relation: Sql): Promise<void> {
  const log = join(folder, '_delta_log');
  await mkdir(log, { recursive: true });
  const version = (await readdir(log)).length;
  const fileOf = (number: number): string => `part-${number}.parquet`;
  const path = fileOf(version);
  await engine.run(sql`copy ${relation} to ${value(join(folder, path))} (format parquet)`);

  const timestamp = Date.now();
  const actions = [
    { commitInfo: { timestamp, operation: 'WRITE', operationParameters: { mode: 'Overwrite' } } },
    ...(version === 0
      ? await creation(engine, relation)
      : [{ remove: { path: fileOf(version - 1), deletionTimestamp: timestamp, dataChange: true } }]),
    {
      add: {
        path,
        partitionValues: {},
        size: (await stat(join(folder, path))).size,
        modificationTime: timestamp,
        dataChange: true,
      },
    },
  ];
  await writeFile(
    join(log, `${String(version).padStart(20, '0')}.json`),
    actions.map((action) => `${JSON.stringify(action)}\n`),
  );
}

async function creation(engine: Engine, relation: Sql): Promise<object[]> {
  const columns = await engine.rows<{ column_name: string; column_type: string }>(sql`describe ${relation}`);
  const fields = columns.map(({ column_name: name, column_type: type }) => ({
    name,
    type: DELTA_TYPES[type] ?? type.toLowerCase(),
    nullable: true,
    metadata: {},
  }));
  const schemaString = JSON.stringify({ type: 'struct', fields });
  return [
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    {
      metaData: {
        id: randomUUID(),
        format: { provider: 'parquet', options: {} },
        schemaString,
        partitionColumns: [],
        configuration: {},
      },
    },
  ];
}
