import { resolve } from 'node:path';
import { ConfigFile, type InputPath } from '#model';
import { readParts } from './includes.js';
import { joinParts } from './join-parts.js';
import { Sources } from './sources.js';

/** The main file's settings, with those of the files that it includes. */
export interface Config extends ConfigFile {
  /** Null where there is no config file. */
  file: string | null;
  /** Where the config's relative paths start. Those of included files have been rewritten to start here too. */
  folder: string;
  /** One from an included file holds for some `pipelines`, and its table starts from a `folder` below the config's. */
  locations: (ConfigFile['locations'][number] & { pipelines?: string[]; folder?: string })[];
  /** The file of each pipeline that is not in the main one. */
  includedIn: ReadonlyMap<string, string>;
  /** The names that runs have asked to mask, where the history has been read for them. */
  declaredMasks?: readonly string[];
  /** Such as `driftline.yaml:12:5`. */
  placeOf(path: InputPath): string;
}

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
