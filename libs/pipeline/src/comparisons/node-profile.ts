import { nodesOf, requireRun, type Scope } from '#history';
import { DriftlineError, runLabel, type RowsProfile } from '#model';
import type { Context } from '../context.js';
import { withCurrentMask } from '../masks/mask-node.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { asLastSeen } from '../watched/resting.js';

/** The statistics of a node's table as one run left it, less the values of the columns that are masked today. */
export async function nodeProfile(
  context: Pick<Context, 'history' | 'config'>,
  run: Scope & { id: string },
  name: string,
): Promise<RowsProfile> {
  const { history, config } = await withDeclaredMasks(context);
  const [record] = await history.read(async (db) =>
    asLastSeen(db, await nodesOf(db, await requireRun(db, run, run.id), name)),
  );
  if (!record?.snapshot) {
    const message = `${runLabel(run)} has no snapshot of a node "${name}". Its report lists its nodes and their tables.`;
    throw new DriftlineError('node_not_found', message);
  }
  const { rows, repeatedKeys, columns, measures } = withCurrentMask(config, record).snapshot.profile;
  return { rows, repeatedKeys, columns, measures };
}
