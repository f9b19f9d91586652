import { DriftlineError, type Operation } from '#model';
import { statObject } from '#storage';
import { readJsonActions, type Metadata } from '../actions.js';
import { commitInfoOf, operationOf, type CommitInfo } from './commit-info.js';
import { inOrder } from '../in-order.js';
import type { LogObject } from '../log-segment.js';
import type { DeltaSource } from '../source.js';

interface Commit extends LogObject {
  version: number;
  modifiedMs: number;
}

/** The commits after version `after` and up to `last` that the log still holds, oldest first. */
export async function operations(source: DeltaSource, after: number, last: number): Promise<Operation[]> {
  const found: Operation[] = [];
  const commits = await timedCommits(source, after, last);
  for await (const [{ version, modifiedMs }, info] of inOrder(commits, (commit) => commitInfo(source, commit))) {
    found.push(operationOf(version, modifiedMs, info));
  }
  return found;
}

/** The same commits, unread. Times that the listing did not give are looked up. */
export async function timedCommits(source: DeltaSource, after: number, last: number): Promise<Commit[]> {
  const commits = commitsOf(source).filter(({ version }) => version > after && version <= last);
  const untimed = commits.filter(({ version }) => source.log.commits.get(version)?.modifiedMs === undefined);
  let modifiedMs = 0;
  for await (const [commit, info] of inOrder(untimed, ({ path }) => statObject(source.locate(path)))) {
    commit.modifiedMs = modifiedMs = Math.max(modifiedMs, info?.modifiedMs ?? 0);
  }
  return commits;
}

/** The newest version that was committed at or before a time. `latest` is the metadata of the latest version. */
export async function versionAt(source: DeltaSource, latest: Metadata, timeMs: number): Promise<number> {
  const properties = latest.configuration ?? {};
  const firstStamped =
    properties['delta.enableInCommitTimestamps']?.toLowerCase() === 'true'
      ? Number(properties['delta.inCommitTimestampEnablementVersion'] ?? 0)
      : Infinity;
  const commits = commitsOf(source);
  const stamped = commits.filter(({ version }) => version >= firstStamped);
  // In-commit timestamps rise with the version, and each costs a read.
  let [low, high] = [0, stamped.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const commit = stamped[middle]!;
    if (((await commitInfo(source, commit)).inCommitTimestamp ?? commit.modifiedMs) <= timeMs) low = middle + 1;
    else high = middle;
  }
  const unstamped = commits.slice(0, commits.length - stamped.length);
  const found = stamped[low - 1] ?? unstamped.findLast(({ modifiedMs }) => modifiedMs <= timeMs);
  if (found) return found.version;
  throw new DriftlineError(
    source.log.commits.has(0) ? 'delta_version_not_found' : 'delta_log_cleaned',
    `The log of ${source.uri} has no commit at or before ${new Date(timeMs).toISOString()}. ` +
      'Give a later time, or a version as in @v12. Copying a table gives its commits the time of the copy.',
  );
}

/** Oldest first. A commit is never older than the one before it, whatever the clocks of their writers said. */
function commitsOf({ log }: DeltaSource): Commit[] {
  let modifiedMs = 0;
  return [...log.commits]
    .sort(([a], [b]) => a - b)
    .map(([version, commit]) => {
      modifiedMs = Math.max(modifiedMs, commit.modifiedMs ?? 0);
      return { path: commit.path, version, modifiedMs };
    });
}

export async function commitInfo(source: DeltaSource, { path }: LogObject): Promise<CommitInfo> {
  return commitInfoOf(await readJsonActions(source, path));
}
