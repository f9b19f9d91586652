import { dataCommits, liveSource, operations, withoutParameters, type DataCommit } from './log/index.js';
import type { Engine } from '#engine';
import { DriftlineError, type Operation, type Page } from '#model';
import { chosenVersion, type DeltaPin } from './delta-pin.js';
import type { VersionChoice } from '../../reference.js';

/** The commits that the log still holds, from the chosen version back. Only those of the page are read. */
export async function deltaVersions(
  engine: Engine,
  { uri, choice }: { uri: string; choice: VersionChoice },
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<Page<Operation>> {
  if (cursor !== undefined && !/^\d+$/.test(cursor)) {
    throw new DriftlineError('invalid_cursor', 'The cursor is not one that this list gave. Pass "next" unchanged.');
  }
  const source = await liveSource(uri);
  const newest = cursor === undefined ? await chosenVersion(engine, source, choice) : Number(cursor);
  const versions = [...source.log.commits.keys()].filter((version) => version <= newest).sort((a, b) => b - a);
  if (newest > source.log.latest || (versions.length === 0 && newest !== source.log.latest)) {
    const message = `The log of ${uri} holds no version ${newest}. Its latest is ${source.log.latest}.`;
    throw new DriftlineError('delta_version_not_found', message);
  }
  const next = versions[limit];
  const items = withoutParameters(await operations(source, next ?? -1, newest)).reverse();
  return { items, next: next === undefined ? null : String(next) };
}

export type { DataCommit };

/** The commits up to the pinned version that changed the table's rows or columns, oldest first. */
export async function deltaStates(engine: Engine, { uri, version }: DeltaPin): Promise<DataCommit[]> {
  return dataCommits(engine, await liveSource(uri), version);
}
