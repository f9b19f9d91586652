import { z } from 'zod';
import type { Page, SnapshotSummary, TablePin } from '#model';
import type { Db } from '../database/database.js';
import { pageOf, readCursor, type PageRequest } from '../database/paging.js';
import type { NodeRecord, Snapshot } from '../records.js';
import { allOf, select } from '../database/select.js';

const Position = z.tuple([z.string(), z.int(), z.int()]);

type SnapshotRow = Pick<NodeRecord, 'pipeline' | 'runId' | 'runPk' | 'position' | 'name' | 'startedAt'> & {
  snapshot: string | null;
};

/** The nodes that pinned the table at `uri`, newest first. */
export async function listSnapshots(
  db: Db,
  { uri, environment }: Pick<TablePin, 'uri'> & { environment: string },
  { limit, cursor }: PageRequest,
): Promise<Page<SnapshotSummary>> {
  const [startedAt, runPk, position] = cursor === undefined ? [] : readCursor(cursor, Position);
  // A pin is stored as JSON text, in which only its own `uri` can be spelt like this.
  const values = { environment, member: `"uri":${JSON.stringify(uri)}`, startedAt, runPk, position, take: limit + 1 };
  const conditions = allOf(values, {
    environment: 'environment = :environment',
    member: `replace(pin, :member, '') <> pin`,
    runPk: '("startedAt", "runPk", nodes.position) < (:startedAt, :runPk, :position)',
  });
  const rows = await select<SnapshotRow>(
    db,
    `select pipeline, "runId", "runPk", nodes.position, name, "startedAt", snapshot from nodes where ${conditions}
      order by "startedAt" desc, "runPk" desc, nodes.position desc limit :take`,
    values,
  );
  const { items, next } = pageOf(rows, limit, (row) => [row.startedAt, row.runPk, row.position]);
  return { items: items.map(summaryOf), next };
}

function summaryOf({ pipeline, runId, name, startedAt, snapshot }: SnapshotRow): SnapshotSummary {
  const rows = snapshot === null ? null : (JSON.parse(snapshot) as Snapshot).side.rows;
  return { run: { pipeline, id: runId }, node: name, timestamp: startedAt, rows };
}
