import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { readDocument } from '#config';
import type { Artefacts } from './artefacts.js';
import { dbtSetting, Rendered, type Project } from './project.js';

const Profile = z.object({ target: Rendered, outputs: z.record(z.string(), z.unknown()) });
export type Profile = z.infer<typeof Profile>;

/** The project's profile, from the `profiles.yml` that dbt would take. */
export async function readProfile(project: Project, { results }: Artefacts): Promise<Profile | undefined> {
  const folders = [results?.args?.profiles_dir, dbtSetting('PROFILES_DIR'), '.', join(homedir(), '.dbt')];
  const file = folders
    .flatMap((folder) => (folder ? resolve(project.folder, folder, 'profiles.yml') : []))
    .find((candidate) => existsSync(candidate));
  const name = results?.args?.profile ?? project.profile;
  if (file === undefined || name === undefined) return undefined;
  const { value: profiles } = await readDocument(file, z.record(z.string(), z.unknown()), 'invalid_run');
  return Profile.safeParse(profiles[name]).data;
}
