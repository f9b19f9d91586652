import type { Engine } from '#engine';
import { jsonOf } from '#model';
import type { DataCommit } from '../../../../versions.js';
import { readJsonActions, type Metadata } from '../actions.js';
import { changesRows, commitInfoOf, type CommitInfo } from './commit-info.js';
import { timedCommits } from './commits.js';
import { inOrder } from '../in-order.js';
import { readHead } from '../replay.js';
import type { DeltaSource } from '../source.js';

/** The commits up to `last` that changed rows or columns, oldest first, from the first that the log can replay. */
export async function dataCommits(engine: Engine, source: DeltaSource, last: number): Promise<DataCommit[]> {
  const first = source.log.commits.has(0) ? 0 : Math.min(last, ...source.log.checkpoints.keys());
  let columns = columnsOf((await readHead(engine, source, first)).metadata);
  const found: DataCommit[] = [];
  const commits = await timedCommits(source, first - 1, last);
  for await (const [{ version, modifiedMs }, commit] of inOrder(commits, ({ path }) => readCommit(source, path))) {
    engine.signal?.throwIfAborted();
    const previous = found.at(-1);
    // A table that is created empty has no state worth a run until it is loaded.
    const isChange = commit.changesRows || (previous !== undefined && (commit.columns ?? columns) !== columns);
    columns = commit.columns ?? columns;
    if (isChange || (previous === undefined && first > 0)) {
      // Copying a table gives its files the time of the copy, and leaves the writer's own.
      const timeMs = Math.floor(commit.inCommitTimestamp ?? Math.min(modifiedMs, commit.writtenMs ?? Infinity));
      const later = Math.max(timeMs, (previous?.timeMs ?? 0) + 1);
      found.push({ version, through: version, timeMs: later, inherited: !isChange });
    } else if (previous) previous.through = version;
  }
  return found;
}

type CommitFacts = CommitInfo & { changesRows: boolean; columns: string | undefined };

async function readCommit(source: DeltaSource, path: string): Promise<CommitFacts> {
  const actions = await readJsonActions(source, path);
  const metadata = actions.findLast(({ metaData }) => metaData)?.metaData;
  const columns = metadata ? columnsOf(metadata) : undefined;
  return { ...commitInfoOf(actions), changesRows: changesRows(actions), columns };
}

/** A schema's names and types, without its comments and mappings. One that is damaged is refused when it is read. */
function columnsOf({ schemaString }: Metadata): string {
  const schema = jsonOf(schemaString ?? '');
  if (schema === undefined) return schemaString ?? '';
  return JSON.stringify(schema, ['fields', 'name', 'type', 'elementType', 'keyType', 'valueType']);
}
