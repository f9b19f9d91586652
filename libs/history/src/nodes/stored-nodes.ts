import { In, type FindManyOptions } from 'typeorm';
import { DriftlineError } from '#model';
import { batches, insertRows, updateRows, type Db } from '../database/database.js';
import { FileUses, Nodes } from '../entities.js';
import { SHORT_LIST, treeOf, type Piece } from '../lists/piece-tree.js';
import { readTrees, storeTrees } from '../lists/stored-pieces.js';
import type { NodeRecord } from '../records.js';

// In a node's row, a long list of files is only the hash of the root of its pieces. Outside this file it is the list.

const COLUMNS = ['pin', 'snapshot'] as const;
type Column = (typeof COLUMNS)[number];
type Lists = Partial<Pick<NodeRecord, Column>>;
type Files = readonly unknown[] | string;

export async function insertNodes(db: Db, nodes: readonly NodeRecord[]): Promise<void> {
  const packed = nodes.map((node) => pack(node.uuid, node));
  await holdTrees(
    db,
    packed.flatMap(({ trees }) => trees),
  );
  await insertRows(
    db,
    Nodes,
    packed.map(({ row }) => row),
  );
}

/** Whether there was such a node. */
export async function updateNode(
  db: Db,
  where: Pick<NodeRecord, 'uuid'> & Partial<Pick<NodeRecord, 'stage'>>,
  changes: Partial<Pick<NodeRecord, keyof NodeRecord>>,
): Promise<boolean> {
  const { row, trees } = pack(where.uuid, changes);
  if ((await updateRows(db, Nodes, where, row)) !== 1) return false;
  const replaced = COLUMNS.filter((column) => changes[column] !== undefined);
  await releaseLists(db, [where.uuid], replaced);
  await holdTrees(db, trees);
  return true;
}

export async function readNodes(db: Db, query: FindManyOptions<NodeRecord>): Promise<NodeRecord[]> {
  // Pruning may take a node's pieces between the two reads, and has then changed the node too.
  for (let lost: string | undefined; ;) {
    const rows = await db.find(Nodes, query);
    const roots = rows.flatMap(rootsOf);
    const lists = await readTrees(db, roots);
    const missing = roots.find((root) => !lists.has(root));
    if (missing === undefined)
      return rows.map((row) => withFiles(row, (files) => (typeof files === 'string' ? lists.get(files)! : files)));
    if (missing === lost) {
      const { pipeline, runId, name } = rows.find((row) => rootsOf(row).includes(missing))!;
      const message = `The history has lost the list of the files of ${name} in ${pipeline}/${runId}. Restore it from a backup.`;
      throw new DriftlineError('history_unavailable', message);
    }
    lost = missing;
  }
}

export async function releaseLists(
  db: Db,
  uuids: readonly string[],
  columns: readonly Column[] = COLUMNS,
): Promise<void> {
  const holders = uuids.flatMap((uuid) => columns.map((column) => holderOf(uuid, column)));
  for (const batch of batches(holders)) await db.delete(FileUses, { holder: In(batch) });
}

type HeldTree = { holder: string; tree: Piece[] };

const holderOf = (uuid: string, column: Column): string => `${uuid}/${column}`;

function pack<T extends Lists>(uuid: string, node: T): { row: T; trees: HeldTree[] } {
  const trees: HeldTree[] = [];
  const row = withFiles(node, (files, column) => {
    if (typeof files === 'string' || files.length <= SHORT_LIST) return files;
    const tree = treeOf(files);
    trees.push({ holder: holderOf(uuid, column), tree });
    return tree.at(-1)!.hash;
  });
  return { row, trees };
}

async function holdTrees(db: Db, trees: readonly HeldTree[]): Promise<void> {
  await storeTrees(
    db,
    trees.map(({ tree }) => tree),
  );
  await insertRows(
    db,
    FileUses,
    trees.map(({ holder, tree }) => ({ holder, hash: tree.at(-1)!.hash })),
  );
}

function rootsOf({ pin, snapshot }: Lists): string[] {
  const lists: unknown[] = [pin?.files, snapshot?.rows.kept === 'copied' && snapshot.rows.files];
  return lists.filter((files) => typeof files === 'string');
}

function withFiles<T extends Lists>(node: T, change: (files: Files, column: Column) => Files): T {
  const { pin, snapshot } = node;
  return {
    ...node,
    ...(pin?.files && { pin: { ...pin, files: change(pin.files, 'pin') } }),
    ...(snapshot?.rows.kept === 'copied' && {
      snapshot: { ...snapshot, rows: { ...snapshot.rows, files: change(snapshot.rows.files, 'snapshot') } },
    }),
  };
}
