import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { parse, resolve } from 'node:path';
import { z } from 'zod';
import type { Artefacts } from './artefacts.js';
import { readProfile } from './profile.js';
import { projectAbove, Rendered, withEnvironment } from './project.js';

export interface DuckdbProfile {
  /** Where relative paths start. */
  projectFolder: string;
  /** The database files on this machine, by the name of their catalog. */
  files: Map<string, string>;
  externalRoot: string | undefined;
}

const Output = z.object({
  type: Rendered,
  path: Rendered,
  database: Rendered,
  external_root: z.string().default('.').transform(withEnvironment).catch(undefined),
  attach: z.array(z.object({ path: Rendered, alias: Rendered, type: Rendered })).catch([]),
});

/** The dbt-duckdb target that the artefacts were made with. Undefined unless they, or else `projectFolder`, lie in their project. */
export async function readDuckdbProfile(
  artefacts: Artefacts,
  projectName: string,
  projectFolder?: string,
): Promise<DuckdbProfile | undefined> {
  if (artefacts.manifest.metadata.adapter_type !== 'duckdb') return undefined;
  const project =
    (await projectAbove(artefacts.folder)) ??
    (projectFolder === undefined ? undefined : await projectAbove(resolve(projectFolder)));
  if (project?.name !== projectName) return undefined;

  const profile = await readProfile(project, artefacts);
  const output = Output.safeParse(
    profile?.outputs[artefacts.results?.args?.target ?? profile.target ?? 'default'],
  ).data;
  if (output?.type !== 'duckdb') return undefined;

  const databases = [{ ...output, alias: output.database }, ...output.attach];
  const files = databases.flatMap(({ path, alias, type = 'duckdb' }): [string, string][] => {
    const local = type.toLowerCase() === 'duckdb' && path && localPath(project.folder, path);
    return local ? [[alias ?? parse(local).name, local]] : [];
  });
  return { projectFolder: project.folder, files: new Map(files), externalRoot: output.external_root };
}

/** The absolute path of something that is on this machine, which `:memory:`, `md:shop` and `s3://…` are not. */
export function localPath(folder: string, path: string): string | undefined {
  const absolute = resolve(folder, path.replace(/^~(?=\/)/, homedir()));
  return existsSync(absolute) ? absolute : undefined;
}
