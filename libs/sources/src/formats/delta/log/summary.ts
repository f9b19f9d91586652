import type { Engine } from '#engine';
import type { Passage } from '../../../versions.js';
import { readJsonActions, type Action } from './actions.js';
import { checkpointTotals, type CheckpointTotals, type Totals } from './checkpoints/checkpoint-totals.js';
import { readCheckpoint } from './checkpoints/checkpoint.js';
import { requireChecksum } from './checkpoints/checksum.js';
import { changesRows, commitInfoOf, operationOf, type CommitInfo } from './commits/commit-info.js';
import { timedCommits } from './commits/commits.js';
import { factsOf, vectorId, type FileFacts } from './file-facts.js';
import { inOrder } from './in-order.js';
import { decodePath } from './log-path.js';
import { logSegment, type LogSegment } from './log-segment.js';
import { headOf, requireSupported, sidecarsOf, type DeltaHead } from './replay.js';
import { labelOf, type DeltaSource } from './source.js';

export interface VersionSummary extends DeltaHead {
  version: number;
  /** Of all files but the `uncounted`. */
  totals: Totals;
  /** The files for which the log has no count of rows, or no size. */
  uncounted: FileFacts[];
}

interface Commit {
  info: CommitInfo;
  dataChanged: boolean;
  heads: Action[];
  adds: FileFacts[];
  removes: Pick<FileFacts, 'path' | 'vectorId'>[];
}

/** What the log alone says of some versions, and of the way from the earliest to the latest. They share every read. */
export async function summarize(
  engine: Engine,
  source: DeltaSource,
  versions: number[],
): Promise<{ summaries: VersionSummary[]; passage: Passage }> {
  const segments = versions.map((version) => ({ version, ...logSegment(source.uri, source.log, version) }));
  const [after, last] = [Math.min(...versions), Math.max(...versions)];
  const between = await timedCommits(source, after, last);
  const replayed = new Set(segments.flatMap((segment) => segment.commits.map(({ path }) => path)));
  const commits = new Map<string, Commit>();
  const paths = [...new Set([...replayed, ...between.map(({ path }) => path)])];
  for await (const [path, actions] of inOrder(paths, (one) => readJsonActions(source, one))) {
    engine.signal?.throwIfAborted();
    commits.set(path, commitOf(actions, labelOf(source, path), replayed.has(path)));
  }

  const commitAt = ({ path }: { path: string }): Commit => commits.get(path)!;
  const commitsOf = (segment: LogSegment): Commit[] => segment.commits.map(commitAt);
  const checkpoints = new Map<string | undefined, Checkpoint>();
  const summaries: VersionSummary[] = [];
  for (const segment of segments) {
    const start = segment.checkpoint[0]?.path;
    const later = segments.filter(({ checkpoint }) => checkpoint[0]?.path === start).flatMap(commitsOf);
    const { heads, parts } = checkpoints.get(start) ?? (await checkpointOf(engine, source, segment, later));
    checkpoints.set(start, { heads, parts });
    const tail = commitsOf(segment);
    const actions = [...heads, ...tail.flatMap((commit) => commit.heads)];
    const head = headOf(source, actions, start ?? segment.commits[0]?.path);
    const { totals, uncounted } = reconciled(parts, tail);
    requireSupported(source, head, uncounted);
    await requireChecksum(source, segment.version, head.metadata.id, uncounted, totals);
    summaries.push({ version: segment.version, ...head, totals, uncounted });
  }
  const passage = {
    operations: between.map((commit) => operationOf(commit.version, commit.modifiedMs, commitAt(commit).info)),
    dataChanged: between.some((commit) => commitAt(commit).dataChanged),
    whole: between.length === last - after,
  };
  return { summaries, passage };
}

function commitOf(actions: Action[], label: string, withFiles: boolean): Commit {
  const commit: Commit = {
    info: commitInfoOf(actions),
    dataChanged: changesRows(actions),
    heads: [],
    adds: [],
    removes: [],
  };
  for (const action of withFiles ? actions : []) {
    const { add, remove, protocol, metaData } = action;
    if (protocol || metaData) commit.heads.push(action);
    if (add) commit.adds.push(factsOf(add, label));
    if (remove)
      commit.removes.push({ path: decodePath(remove.path, label), vectorId: vectorId(remove.deletionVector) });
  }
  return commit;
}

interface Checkpoint {
  heads: Action[];
  parts: CheckpointTotals[];
}

async function checkpointOf(
  engine: Engine,
  source: DeltaSource,
  { checkpoint }: LogSegment,
  later: Commit[],
): Promise<Checkpoint> {
  const found: Checkpoint = { heads: [], parts: [] };
  if (checkpoint.length === 0) return found;
  const touched = [...new Set(later.flatMap(({ adds, removes }) => [...adds, ...removes].map(({ path }) => path)))];
  for (const { path } of checkpoint) {
    const actions = await readCheckpoint(engine, source, path, ['protocol', 'metaData', 'sidecar']);
    found.heads.push(...actions.filter(({ protocol, metaData }) => protocol ?? metaData));
    for (const part of [path, ...sidecarsOf(source, path, actions)]) {
      found.parts.push(await checkpointTotals(engine, source, part, touched));
    }
  }
  return found;
}

/** As `readVersion` reconciles. No commit touches a file that a checkpoint has only counted. */
function reconciled(parts: CheckpointTotals[], commits: Commit[]): Pick<VersionSummary, 'totals' | 'uncounted'> {
  const files = new Map(parts.flatMap(({ listed }) => listed).map((file) => [file.path, file]));
  for (const { adds, removes } of commits) {
    for (const remove of removes) if (files.get(remove.path)?.vectorId === remove.vectorId) files.delete(remove.path);
    for (const add of adds) files.set(add.path, add);
  }
  const totals = { files: 0, rows: 0, deleted: 0, bytes: 0 };
  const count = (more: Totals): void => {
    totals.files += more.files;
    totals.rows += more.rows;
    totals.deleted += more.deleted;
    totals.bytes += more.bytes;
  };
  const uncounted: FileFacts[] = [];
  for (const part of parts) count(part.totals);
  for (const file of files.values()) {
    if (file.records === null || file.bytes === null) uncounted.push(file);
    else count({ files: 1, rows: file.records - file.deleted, deleted: file.deleted, bytes: file.bytes });
  }
  return { totals, uncounted };
}
