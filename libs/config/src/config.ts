import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { ConfigFile, IGNORED_NAMES, type InputPath } from '#model';
import { readDocument } from './document.js';
import { withVariables } from './variables.js';

export interface Config extends ConfigFile {
  /** Null where there is no config file. */
  file: string | null;
  /** Where the config's relative paths start. */
  folder: string;
  /** Such as `driftline.yaml:12:5`. */
  placeOf(path: InputPath): string;
}

const DEFAULT_FILES = ['driftline.yaml', 'driftline.yml'];

/** Reads `file`, or else the `driftline.yaml` of the working folder. With neither, every setting has its default. */
export async function loadConfig(file?: string): Promise<Config> {
  const chosen = file ?? DEFAULT_FILES.find((candidate) => existsSync(candidate));
  if (chosen === undefined) return defaultConfig();
  const { value, placeOf } = await readDocument(chosen, z.preprocess(onlySettings, ConfigFile), 'invalid_config');
  for (const node of Object.values(value.pipelines).flatMap(({ nodes }) => Object.values(nodes)))
    node.table &&= withVariables(node.table);
  for (const pipeline of Object.values(value.pipelines)) pipeline.tables &&= pipeline.tables.map(withVariables);
  for (const side of ['left', 'right'] as const) value.diff[side] &&= withVariables(value.diff[side]);
  return { ...value, file: chosen, folder: dirname(resolve(chosen)), placeOf };
}

export function defaultConfig(): Config {
  return { ...ConfigFile.parse({}), file: null, folder: resolve(), placeOf: () => DEFAULT_FILES[0]! };
}

function onlySettings(input: unknown): unknown {
  if (!z.core.util.isPlainObject(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([name]) => !IGNORED_NAMES.test(name)));
}
