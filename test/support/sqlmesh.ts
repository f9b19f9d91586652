import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

export const SQLMESH = process.env.TEST_SQLMESH;

/** Plans and applies an environment of the SQLMesh project in `folder`. It takes some seconds. */
export async function planSqlmesh(folder: string, environment = 'prod', variables: Record<string, string> = {}) {
  const env = { ...process.env, SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true', MAX_FORK_WORKERS: '1', ...variables };
  const words = ['plan', environment, '--auto-apply', '--no-prompts', '--skip-tests'];
  await promisify(execFile)(SQLMESH!, words, { cwd: folder, env }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
}

/** Runs statements on a DuckDB file with SQLMesh's own DuckDB, which cannot open the files that ours makes. */
export async function writeForSqlmesh(file: string, statements: string) {
  const script = 'import duckdb, sys; duckdb.connect(sys.argv[1]).execute(sys.argv[2]).close()';
  await promisify(execFile)(join(dirname(SQLMESH!), 'python'), ['-c', script, file, statements]);
}
