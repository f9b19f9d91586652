import { DuckDBInstance, type DuckDBConnection } from '@duckdb/node-api';
import { areMetersWatched } from '#storage';
import { defaultMemoryLimit } from './memory-share.js';

export interface Database {
  instance: DuckDBInstance;
  connection: DuckDBConnection;
}

/** An in-memory DuckDB with Driftline's settings. */
export async function openDatabase(spillFolder: string, threads?: number): Promise<Database> {
  // DuckDB takes its number of threads from the container's CPU quota, which Node 20 does not see.
  const instance = await DuckDBInstance.create(':memory:', {
    temp_directory: spillFolder,
    memory_limit: defaultMemoryLimit(),
    ...(threads !== undefined && { threads: String(threads) }),
    autoinstall_known_extensions: 'false',
    // Every file is local by the time that it is read, and the system's own cache holds it.
    enable_external_file_cache: 'false',
    // Reading ahead of such a file costs a tenth more CPU, for buffers that fall out of the processor's cache.
    async_threads: '0',
    // In DuckDB 2.0.0 the first pass takes 10 s to plan a join of 2,000 columns. The other two trust a Parquet
    // file's minimum and maximum, which old writers got wrong for decimals.
    disabled_optimizers: 'projection_placement,statistics_propagation,join_filter_pushdown',
  });
  return { instance, connection: await connectTo(instance) };
}

export async function connectTo(instance: DuckDBInstance): Promise<DuckDBConnection> {
  const connection = await instance.connect();
  await connection.run(
    `set TimeZone = 'UTC'; set enable_geoparquet_conversion = false; set disable_parquet_prefetching = true`,
  );
  if (areMetersWatched())
    await connection.run(
      'set enable_progress_bar = true; set enable_progress_bar_print = false; set progress_bar_time = 0',
    );
  return connection;
}
