import { commitInfo, dataCommits, liveSource, operations } from './log/index.js';
import type { Engine } from '#engine';
import { DriftlineError, type Operation, type Page } from '#model';
import { chosenVersion, sourceOf, type DeltaPin } from './delta-pin.js';
import type { CatalogEntry } from '../../catalogs/catalog.js';
import type { VersionChoice } from '../../reference.js';
import { withoutParameters, type PageRequest, type PinnedCommit, type Versions } from '../../versions.js';

/** The commits that the log still holds, from the chosen version back. Only those of the page are read. */
export async function deltaVersions(
  engine: Engine,
  uri: string,
  choice: VersionChoice,
  { limit, cursor }: PageRequest,
  entry?: CatalogEntry,
): Promise<Page<Operation>> {
  if (cursor !== undefined && !/^\d+$/.test(cursor)) {
    throw new DriftlineError('invalid_cursor', 'The cursor is not one that this list gave. Pass "next" unchanged.');
  }
  const source = await liveSource(uri, entry?.tail);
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

export async function deltaStates(engine: Engine, pin: DeltaPin): Promise<PinnedCommit<DeltaPin>[]> {
  const commits = await dataCommits(engine, await sourceOf(engine, { ...pin, files: undefined }), pin.version);
  const at = (version: number): DeltaPin => ({ ...pin, version });
  return commits.map((commit) => ({ ...commit, pins: [at(commit.version), at(commit.through)] }));
}

export async function writerTimes(uri: string): ReturnType<Versions['writerTimes']> {
  const source = await liveSource(uri);
  return [...source.log.commits]
    .sort(([a], [b]) => b - a)
    .map(([version, { path }]) => {
      let read: Promise<number | undefined> | undefined;
      return { version, timeMs: () => (read ??= commitInfo(source, { path }).then(({ writtenMs }) => writtenMs)) };
    });
}
