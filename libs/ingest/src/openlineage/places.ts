import { extname, resolve } from 'node:path';
import { locate, nodeConfigOf, type Config } from '#config';
import { DriftlineError } from '#model';
import { isFolder, statObject } from '#storage';
import { isNameWithinRoots, isTableFile, pinFiles, tableOfRelation, versionsAt } from '#sources';
import { mergedDatasets, type JobTree } from './job-trees.js';
import type { Place } from './tree-run.js';

/** Finds the table of each dataset. It reads only listings, through the storage layer, so `withinRoots` holds. */
export async function placesOf({ jobs }: JobTree, config: Config, pipeline: string): Promise<Map<string, Place>> {
  const written = new Set(jobs.flatMap(({ outputs }) => outputs.map(({ name }) => name)));
  const places = new Map<string, Place>();
  for (const { name, aliases } of mergedDatasets(jobs.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]))) {
    const names = [name, ...aliases];
    const mapped = names.find((candidate) => locate(config, candidate, pipeline));
    const relation = mapped ?? names.find((candidate) => tableOfRelation(config, candidate)) ?? name;
    const located = locate(config, relation, pipeline);
    const node = located?.name ?? name;
    const inCatalog = tableOfRelation(config, relation);
    const isAllowed = inCatalog !== undefined && (written.has(name) || isNameWithinRoots(inCatalog));
    const named = located?.table ?? (isAllowed ? inCatalog : undefined);
    const path = named === undefined ? localPathOf(name, config) : undefined;
    const found = path === undefined ? 'none' : await lookAt(path);
    // An output beyond the roots is named unseen, so that the run is refused and not passed with nothing checked.
    const table = found === 'none' || (found === 'forbidden' && !written.has(name)) ? undefined : path;
    const isReadable = (named ?? table ?? nodeConfigOf(config, pipeline, node).table) !== undefined;
    places.set(name, { node, relation, table, isReadable, hasVersions: found !== 'files' });
  }
  return places;
}

function localPathOf(name: string, { folder }: Config): string | undefined {
  const path = /^file:(?:\/\/(?:localhost)?(?=\/)|(?!\/\/))(.+)$/.exec(name)?.[1];
  return path && resolve(folder, path);
}

/** A table is there, and its node must say why it cannot be read. */
const BROKEN_TABLE: string[] = ['table_being_written', 'corrupt_file', 'data_file_missing', 'access_denied'];

async function lookAt(path: string): Promise<'versions' | 'files' | 'none' | 'forbidden'> {
  try {
    if (!(await isFolder(path))) return isTableFile(path) && (await statObject(path)) ? 'files' : 'none';
    if (await versionsAt(path)) return 'versions';
    await pinFiles(path);
    return 'files';
  } catch (error) {
    if (!(error instanceof DriftlineError)) throw error;
    if (BROKEN_TABLE.includes(error.code)) return 'files';
    return error.code === 'outside_roots' && (isTableFile(path) || extname(path) === '') ? 'forbidden' : 'none';
  }
}
