import { resolve } from 'node:path';
import { ConfigFile } from '#model';
import type { Config } from './config.js';
import { readParts } from './includes.js';
import { joinParts } from './join-parts.js';
import { Sources } from './sources.js';

const DEFAULT_FILE = 'driftline.yaml';

/** Reads `file`, or else the `driftline.yaml` of the working folder. With neither, every setting has its default. */
export function loadConfig(file?: string): Promise<Config> {
  return readConfig(file, new Sources());
}

/** The same, and notes in `sources` all that it looks at, even if it then throws. */
export async function readConfig(file: string | undefined, sources: Sources): Promise<Config> {
  if (file !== undefined) return joinParts(await readParts(file, sources));
  for (const candidate of [DEFAULT_FILE, 'driftline.yml'])
    if (await sources.noteFile(candidate)) return readConfig(candidate, sources);
  return defaultConfig();
}

export function defaultConfig(): Config {
  return { ...ConfigFile.parse({}), file: null, folder: resolve(), includedIn: new Map(), placeOf: () => DEFAULT_FILE };
}

/** For a caller that reads no config unless one is named. */
export async function catalogsIn(file: string | undefined): Promise<Config['catalogs']> {
  return file === undefined ? undefined : (await loadConfig(file)).catalogs;
}
