import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { z } from 'zod';
import { DriftlineError, messageOf, parseInput, pathText } from '#model';
import { Manifest, RunResults, type Artefacts } from './artefacts.js';
import { withEarlierCommands } from './earlier-commands.js';
import { readInvocationLog, requireLatest } from './invocation-log.js';
import { projectAbove, readProject } from './project.js';

const MANIFEST = 'manifest.json';
const RESULTS = 'run_results.json';

/** The artefacts of a project folder, a target folder or one of its two files. Undefined if `path` is none of these. */
export async function readArtefacts(path: string): Promise<Artefacts | undefined> {
  const project = await readProject(path);
  const folder = project?.targetFolder ?? targetFolderOf(resolve(path));
  const manifest = await readArtefact(join(folder, MANIFEST), Manifest);
  const results = await readArtefact(join(folder, RESULTS), RunResults);

  if (manifest === undefined) {
    if (project === undefined && results === undefined) return undefined;
    const advice = 'Run dbt first, or name the folder to which it wrote that file.';
    throw new DriftlineError('invalid_run', `There is no dbt ${MANIFEST} in ${folder}. ${advice}`);
  }
  const [parsedBy, ranBy] = [manifest.metadata.invocation_id, results?.metadata.invocation_id];
  if (parsedBy && ranBy && parsedBy !== ranBy) {
    throw new DriftlineError(
      'invalid_run',
      `In ${folder}, ${MANIFEST} is from the dbt invocation ${parsedBy} and ${RESULTS} from ${ranBy}: ` +
        'a later dbt command overwrote one of them. Check right after "dbt build" or "dbt run", ' +
        `or copy ${MANIFEST} to a folder of its own to compare only the logic.`,
    );
  }
  const home = project ?? (await projectAbove(folder));
  const artefacts = { folder, manifest, results, projectVariables: home?.variables };
  const log = home && (await readInvocationLog(home, artefacts));
  if (log) requireLatest(artefacts, log, project !== undefined);
  return withEarlierCommands(artefacts, log?.invocations ?? []);
}

function targetFolderOf(path: string): string {
  if ([MANIFEST, RESULTS].includes(basename(path))) return dirname(path);
  return existsSync(join(path, 'target', MANIFEST)) ? join(path, 'target') : path;
}

/** Undefined if there is no such file, or another tool wrote it. */
async function readArtefact<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  if (!existsSync(file)) return undefined;
  let input: unknown;
  try {
    const bytes = await readFile(file);
    if (!bytes.includes('"dbt_schema_version"')) return undefined;
    input = parsePythonJson(new TextDecoder().decode(bytes));
  } catch (cause) {
    const message = `Cannot read ${file}: ${messageOf(cause)}. Let dbt finish, or run it again.`;
    throw new DriftlineError('invalid_run', message, { cause });
  }
  return parseInput(schema, input, ({ path, message }) => {
    const advice = 'Driftline reads the artefacts of dbt 0.20 to 1.12.';
    return new DriftlineError('invalid_run', `${file}, at ${pathText(path)}: ${message} ${advice}`);
  });
}

const TEXT_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?Infinity|NaN)/g;

/** Python writes bare `Infinity` and `NaN`. They are read as text, which the history can store and compare. */
function parsePythonJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return JSON.parse(json.replaceAll(TEXT_OR_NOT_FINITE, (token, bare?: string) => (bare ? `"${bare}"` : token)));
  }
}
