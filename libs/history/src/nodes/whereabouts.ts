import type { Finding, Whereabouts } from '#model';
import type { Db } from '../database/database.js';
import { earlierNode } from './nodes.js';
import type { RunRecord } from '../records.js';
import { scopeOf } from '../runs/runs.js';

/** A URL's query may sign it. Its password is never stored. */
const QUERY = /(?<=^[a-z][\w+.:-]*:\/\/[^?#]*)\?[^#]*=[^#]*/i;

/** As of `run`. A node that has left the pipeline is given as it last was. */
export async function whereaboutsOf(db: Db, run: RunRecord, name: string): Promise<Whereabouts> {
  const asOf = { ...scopeOf(run), name, startedAt: run.startedAt };
  const record = await earlierNode(db, asOf, ['none', 'failing', 'doubtful', 'good']);
  return { owner: record?.node.owner ?? null, table: record?.node.table?.replace(QUERY, '') ?? null };
}

/** The node of the finding's own pipeline at which its fault began, or came in from another pipeline. */
export const entryOf = ({ upstream, source }: Finding): string => upstream?.input ?? source;
