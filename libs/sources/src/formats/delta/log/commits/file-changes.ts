import type { Engine } from '#engine';
import { readJsonActions } from '../actions.js';
import { changesRows } from './commit-info.js';
import { applyCommit, type DeltaFile } from '../file-set.js';
import { inOrder } from '../in-order.js';
import { logSegment } from '../log-segment.js';
import { headOf, readVersion, type DeltaHead } from '../replay.js';
import { labelOf, type DeltaSource } from '../source.js';

export interface FileChange {
  /** Undefined for the commit that created the table. One object serves until a commit changes it. */
  before: DeltaHead | undefined;
  added: DeltaFile[];
  /** As the version before held them. A file whose deletion vector changes is both removed and added. */
  removed: DeltaFile[];
  /** False where the commit only moves rows between files. */
  dataChange: boolean;
}

/**
 * What each commit did, from version `last` backwards, with the files' statistics. It throws on reaching one that the
 * log cannot replay.
 */
export async function* fileChanges(engine: Engine, source: DeltaSource, last: number): AsyncGenerator<FileChange> {
  for (let end = last; end >= 0;) {
    // A remove need not repeat its file's partition or statistics, so each stretch is replayed from its checkpoint.
    const start = [...source.log.checkpoints.keys()].reduce((best, at) => (at < end && at > best ? at : best), -1);
    const stretch = { ...source.log, checkpoints: new Map([...source.log.checkpoints].filter(([at]) => at === start)) };
    // Only the whole log tells one that was cleaned up from one with a gap.
    if (end > 0) logSegment(source.uri, source.log, end - 1);
    const { commits } = logSegment(source.uri, stretch, end);
    const base = start < 0 ? undefined : await readVersion(engine, source, start, { withStatistics: true });
    const files = new Map(base?.files.map((file) => [file.path, file]));
    let head: DeltaHead | undefined = base;
    const changes: FileChange[] = [];
    for await (const [{ path }, actions] of inOrder(commits, (commit) => readJsonActions(source, commit.path))) {
      engine.signal?.throwIfAborted();
      const moved = applyCommit(files, actions, labelOf(source, path), true);
      changes.push({ before: head, ...moved, dataChange: changesRows(actions) });
      const next = headOf(source, [{ protocol: head?.protocol, metaData: head?.metadata }, ...actions], path);
      if (next.protocol !== head?.protocol || next.metadata !== head.metadata) head = next;
    }
    yield* changes.reverse();
    end = start;
  }
}
