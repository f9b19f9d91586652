import { entity, primary, text } from '../database/columns.js';
import { insertRows, type Db } from '../database/database.js';
import { allOf, select } from '../database/select.js';
import type { NodeRecord } from '../records.js';

/** The nodes whose copies have been rewritten as differences, as far as they can be. */
export const ShrunkSnapshots = entity<{ uuid: string }>('shrunk_snapshots', { uuid: primary(text) });

/** A node's record that has copies in the store, without its bulky parts. */
export interface CopyHolder extends Pick<
  NodeRecord,
  'uuid' | 'pipeline' | 'environment' | 'name' | 'runId' | 'standing'
> {
  shrunk: 1 | null;
}

/** Those of the concluded runs of one pipeline or of all, oldest first. */
export function copyHolders(db: Db, pipeline?: string): Promise<CopyHolder[]> {
  return select(
    db,
    `select node.uuid, node.pipeline, node.environment, node.name, node."runId", node.standing,
      (select 1 from shrunk_snapshots shrunk where shrunk.uuid = node.uuid) as shrunk
    from nodes node join runs run on run.pk = node."runPk"
    where node.uuid in (select holder from file_uses) and run.status <> 'pending'
      and ${allOf({ pipeline }, { pipeline: 'node.pipeline = :pipeline' })}
    order by node."startedAt", node."runPk"`,
    { pipeline },
  );
}

export function markShrunk(db: Db, uuids: readonly string[]): Promise<void> {
  const rows = uuids.toSorted().map((uuid) => ({ uuid }));
  return insertRows(db, ShrunkSnapshots, rows, { ignoreRepeats: true });
}

/** Drops the marks of the nodes that have lost their copies. */
export async function pruneShrunk(db: Db): Promise<void> {
  await db.query('delete from shrunk_snapshots where not exists (select 1 from file_uses where holder = uuid)');
}
