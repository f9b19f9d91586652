import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '#config';
import { DriftlineError } from '#model';
import { readDbtRuns } from './dbt/read-dbt.js';
import type { DescribedRun, ReadOptions } from './described-run.js';
import { readNativeRun } from './native.js';
import { readOdibiProject, readOdibiRuns } from './odibi/read-odibi.js';
import { cannotRead, openingOf } from './opening.js';
import { readOpenLineage } from './openlineage/read-events.js';
import { readSqlmeshRun } from './sqlmesh/read-sqlmesh.js';

/** Reads the file or folder at `path`, or gives undefined if that is not in this format. */
type RunFormat = (path: string, config: Config, options: ReadOptions) => Promise<DescribedRun[] | undefined>;

const readSqlmesh: RunFormat = async (path, config, options) => {
  const run = await readSqlmeshRun(path, options.environment, { ...options, config });
  return run && [run];
};

const FORMATS: RunFormat[] = [
  (path, config) => readOdibiRuns(path, config),
  readDbtRuns,
  readOpenLineage,
  readOdibiProject,
  readSqlmesh,
];

/** The runs that a file or folder describes, in any format, oldest first. There is at least one. */
export async function readRuns(path: string, config: Config, options: ReadOptions = {}): Promise<DescribedRun[]> {
  for (const format of FORMATS) {
    const runs = await format(path, config, options);
    if (runs) return runs;
  }
  if ((await stat(path).catch(() => undefined))?.isDirectory()) {
    // The search for a project passes over what it cannot read, since most YAML files are none.
    for (const name of await readdir(path).catch((cause: unknown) => cannotRead(path, cause))) {
      if (/\.ya?ml$/.test(name)) await openingOf(join(path, name), 0);
    }
    const message = `${path} holds no Odibi project or stories, no dbt project or manifest, no SQLMesh project, and no OpenLineage events.`;
    throw new DriftlineError(
      'invalid_run',
      `${message} Name the folder that does, or the file that describes the run.`,
    );
  }
  return [await readNativeRun(path)];
}
