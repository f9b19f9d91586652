import { findRun, insertNodes, insertRun, keepFiles, retireAttempt } from '#history';
import type { Db, RunRecord, Unsaved } from '#history';
import type { NodeWork } from './node-work.js';

/**
 * Adds a run with its nodes as far as they have got, and renames the attempt that it `replaces`. Where another run
 * holds its id, it gives that one and adds nothing. The transaction holds the pipeline's lock.
 */
export async function storeRun(
  db: Db,
  run: Unsaved<RunRecord>,
  works: readonly NodeWork[],
  replaces: RunRecord | null = null,
): Promise<{ run: RunRecord; retired: RunRecord | null } | { holder: RunRecord }> {
  const holder = await findRun(db, run, run.id);
  if (holder && holder.pk !== replaces?.pk) return { holder };
  const retired = holder && { ...holder, id: await retireAttempt(db, holder) };
  const saved = await insertRun(db, run);
  const queued = { runPk: saved.pk, attempts: 0, baselineUuid: null, diff: null, question: null };
  await insertNodes(
    db,
    works.map(({ record, stage }) => ({ ...record, ...queued, stage })),
  );
  await keepFiles(
    db,
    works.flatMap(({ record }) => (record.snapshot ? record.uuid : [])),
  );
  return { run: saved, retired };
}
