import type { StateFile } from '../../../versions.js';
import type { Action, VectorDescriptor } from './actions.js';
import { sizeOf, vectorId } from './file-facts.js';
import { decodePath } from './log-path.js';

export interface DeltaFile extends StateFile {
  vector: VectorDescriptor | undefined;
}

/** The files of a version by their paths, as its log is replayed. */
export type FileSet = Map<string, DeltaFile>;

export function addedFiles(actions: Action[], label: string, withStatistics: boolean): DeltaFile[] {
  return actions.flatMap(({ add }) => {
    if (!add) return [];
    const statistics = withStatistics ? (add.stats ?? add.stats_parsed) : undefined;
    return {
      path: decodePath(add.path, label),
      partitionValues: add.partitionValues ?? {},
      vector: add.deletionVector ?? undefined,
      size: sizeOf(add),
      ...(typeof statistics === 'string' && { statistics }),
    };
  });
}

/** PROTOCOL.md, "Action Reconciliation". A file that is added again is among the `removed` too, as it was before. */
export function applyCommit(
  files: FileSet,
  actions: Action[],
  label: string,
  withStatistics: boolean,
): { added: DeltaFile[]; removed: DeltaFile[] } {
  const added = addedFiles(actions, label, withStatistics);
  const removed = new Set(added.flatMap(({ path }) => files.get(path) ?? []));
  // A commit's actions have no order, and a remove names a path together with its vector.
  for (const { remove } of actions) {
    const file = remove && files.get(decodePath(remove.path, label));
    if (file && vectorId(file.vector) === vectorId(remove.deletionVector)) removed.add(file);
  }
  for (const { path } of removed) files.delete(path);
  for (const file of added) files.set(file.path, file);
  return { added, removed: [...removed] };
}
