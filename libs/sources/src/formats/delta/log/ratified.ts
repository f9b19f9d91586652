import { resolveLocation } from '#storage';
import type { CommitTail } from '../../../catalogs/catalog.js';
import { corruptObject, missingObject } from './errors.js';
import { LOG_FOLDER, versionPath, type Log, type LogObject } from './log-segment.js';

/** The catalogs that came before `catalogManaged` staged their commits in the second. */
export const STAGING_FOLDERS = ['_staged_commits', '_commits'];

/**
 * The log as its catalog has it (PROTOCOL.md, "Reading Catalog-managed Tables"): a ratified commit stands in for the
 * published one, and nothing past the catalog's latest counts. `listed` must be from after the catalog's answer.
 *
 * A ratified commit goes by the path at which it will be published, so that a copy of it opens as any other log does.
 * `staged` leads from that path to the file.
 */
export function ratifiedLog(
  uri: string,
  published: Log,
  listed: LogObject[],
  { commits, latest = published.latest }: CommitTail,
): { log: Log; staged: Map<string, string> } {
  const upToLatest = <T>(all: Map<number, T>): Map<number, T> => new Map([...all].filter(([at]) => at <= latest));
  const log = {
    ...published,
    commits: upToLatest(published.commits),
    checkpoints: upToLatest(published.checkpoints),
    latest,
  };
  const objects = new Map(listed.map((object) => [object.path, object]));
  const staged = new Map<string, string>();
  for (const { version, file, bytes } of commits.filter((commit) => commit.version <= latest)) {
    const paths = STAGING_FOLDERS.map((folder) => `${LOG_FOLDER}/${folder}/${file}`);
    const object = paths.map((path) => objects.get(path)).find(Boolean);
    if (!object) throw missingObject(resolveLocation(uri, paths[0]!));
    if ((object.bytes ?? bytes) < bytes) {
      const reason = `it has ${object.bytes} bytes, and its catalog ratified ${bytes}`;
      throw corruptObject(resolveLocation(uri, object.path), reason);
    }
    log.commits.set(version, { ...object, path: versionPath(version, 'json') });
    staged.set(versionPath(version, 'json'), object.path);
  }
  return { log, staged };
}
