import { In, IsNull } from 'typeorm';
import { entity, integer, nullable, primary, text } from '../database/columns.js';
import { batches, insertRows, updateRows, type Db } from '../database/database.js';
import { FileUses } from '../entities.js';
import type { Piece } from './piece-tree.js';

/** `items` is null only within the transaction that adds the piece. `file_uses` says who holds a piece, and what it holds. */
export const ListPieces = entity<{ hash: string; level: number; items: string | null }>('list_pieces', {
  hash: primary(text),
  level: integer,
  items: nullable(text),
});

/**
 * Stores the pieces that the history lacks. The transaction must go on to hold each root. It locks from
 * the top level down and in the order of the hashes, as pruning does, so it calls this only once.
 */
export async function storeTrees(db: Db, trees: readonly Piece[][]): Promise<void> {
  const known = new Map(trees.flat().map((piece) => [piece.hash, piece]));
  const wanted = new Set(trees.map((tree) => tree.at(-1)!));
  const added: Piece[] = [];
  for (let level = Math.max(-1, ...[...wanted].map((root) => root.level)); level >= 0; level--) {
    const hashes = new Set([...wanted].filter((piece) => piece.level === level).map(({ hash }) => hash));
    for (const batch of batches([...hashes].sort())) {
      const lacking = (await lockPieces(db, batch, level)).map((hash) => known.get(hash)!);
      if (lacking.length === 0) continue;
      const rows = lacking.map(({ hash, items }) => ({ hash, level, items }));
      await db.createQueryBuilder().insert().into(ListPieces).values(rows).orUpdate(['items'], ['hash']).execute();
      added.push(...lacking);
      // A piece that was there holds all that is below it.
      if (level > 0) for (const hash of lacking.flatMap(({ holds }) => holds)) wanted.add(known.get(hash)!);
    }
  }
  const uses = added.flatMap(({ hash: holder, holds }) => holds.map((hash) => ({ holder, hash })));
  await insertRows(db, FileUses, uses);
}

/** Gives those that were not there. An upsert waits for a prune that is deleting the piece, and then adds it again. */
async function lockPieces(db: Db, hashes: string[], level: number): Promise<string[]> {
  const rows = hashes.map((hash) => ({ hash, level }));
  await db.createQueryBuilder().insert().into(ListPieces).values(rows).orUpdate(['level'], ['hash']).execute();
  const empty = await db.find(ListPieces, { select: { hash: true }, where: { hash: In(hashes), items: IsNull() } });
  return empty.map(({ hash }) => hash);
}

/** The list under each root, unless a piece of it is gone. Lists that share a piece share its items. */
export async function readTrees(db: Db, roots: readonly string[]): Promise<Map<string, unknown[]>> {
  const pieces = new Map<string, { level: number; items: unknown[] }>();
  for (let wanted = [...new Set(roots)]; wanted.length > 0;) {
    const below = new Set<string>();
    for (const batch of batches(wanted)) {
      for (const { hash, level, items: json } of await db.findBy(ListPieces, { hash: In(batch) })) {
        const items: unknown[] = JSON.parse(json!);
        pieces.set(hash, { level, items });
        if (level > 0) for (const item of items) below.add(item as string);
      }
    }
    wanted = [...below].filter((hash) => !pieces.has(hash));
  }
  const listOf = (hash: string): unknown[] | undefined => {
    const piece = pieces.get(hash);
    if (!piece || piece.level === 0) return piece?.items;
    const parts = (piece.items as string[]).map(listOf);
    return parts.includes(undefined) ? undefined : parts.flat();
  };
  const lists = [...new Set(roots)].map((root) => [root, listOf(root)] as const);
  return new Map(lists.filter((entry): entry is [string, unknown[]] => entry[1] !== undefined));
}

/** The level of the highest piece, or -1. */
export async function topLevel(db: Db): Promise<number> {
  const [{ level }]: [{ level: number | null }] = await db.query('select max(level) as level from list_pieces');
  return level ?? -1;
}

/** Deletes a piece unless it is held, and lets go of what it holds. Go in the order of `storeTrees`. */
export async function forgetUnusedPiece(db: Db, hash: string): Promise<void> {
  const locked = (await updateRows(db, ListPieces, { hash }, { hash })) === 1;
  if (!locked || (await db.existsBy(FileUses, { hash }))) return;
  await db.delete(ListPieces, { hash });
  await db.delete(FileUses, { holder: hash });
}
