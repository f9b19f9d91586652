import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { readDocument } from '#config';
import { withEnvVars } from '#sources';

export interface Project {
  folder: string;
  name: string | undefined;
  profile: string | undefined;
  targetFolder: string;
  /** The target folder when no variable or option moves it. */
  ownTargetFolder: string;
  logFolder: string;
  variables: Record<string, unknown>;
}

/** Text with its `env_var` calls filled in. Undefined if a variable is not set, or other Jinja is left. */
export const Rendered = z.string().transform(withEnvironment).optional().catch(undefined);

const ProjectFile = z.object({
  name: Rendered,
  profile: Rendered,
  'target-path': Rendered,
  'log-path': Rendered,
  vars: z.record(z.string(), z.unknown()).catch({}),
});

/** The dbt project whose `dbt_project.yml` is in `folder`, if there is one. */
export async function readProject(folder: string): Promise<Project | undefined> {
  const file = join(folder, 'dbt_project.yml');
  if (!existsSync(file)) return undefined;
  const { value } = await readDocument(file, ProjectFile, 'invalid_run');
  const ownTargetFolder = resolve(folder, value['target-path'] ?? 'target');
  return {
    folder: resolve(folder),
    name: value.name,
    profile: value.profile,
    targetFolder: resolve(folder, dbtSetting('TARGET_PATH') ?? ownTargetFolder),
    ownTargetFolder,
    logFolder: resolve(folder, dbtSetting('LOG_PATH') ?? value['log-path'] ?? 'logs'),
    variables: value.vars,
  };
}

/** From dbt 1.11, each of its variables also has a name with `ENGINE`, which wins. */
export const dbtSetting = (name: string): string | undefined =>
  process.env[`DBT_ENGINE_${name}`] || process.env[`DBT_${name}`] || undefined;

/** The nearest project at or above an absolute folder. */
export async function projectAbove(folder: string): Promise<Project | undefined> {
  return (await readProject(folder)) ?? (dirname(folder) === folder ? undefined : projectAbove(dirname(folder)));
}

export function withEnvironment(template: string): string | undefined {
  const text = withEnvVars(template);
  return /\{[{%]/.test(text) ? undefined : text;
}
