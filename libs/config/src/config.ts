import type { ConfigFile, InputPath } from '#model';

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
