import { execFile } from 'node:child_process';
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
