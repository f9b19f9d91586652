import { createHash } from 'node:crypto';

/** A stretch of a list at level 0, and a stretch of the hashes of the level below at any other. */
export interface Piece {
  hash: string;
  level: number;
  /** As JSON. */
  items: string;
  /** The pieces or stored files that must stay for as long as this one does. */
  holds: string[];
}

/** Up to this length, a list costs less as it is than in pieces. */
export const SHORT_LIST = 32;
const PIECE_ITEMS = { least: 4, oneIn: 12, most: 128 };

/**
 * A list that is not empty as a tree of pieces, with its root last. An item's own content decides whether a piece ends
 * with it, so two lists that differ in a few items share all the pieces but those around them.
 */
export function treeOf(list: readonly unknown[], { holdsItems = false } = {}): Piece[] {
  const levels = [cut(list, 0, holdsItems)];
  for (let top = levels[0]!; top.length > 1; levels.push(top)) {
    const hashes = top.map(({ hash }) => hash);
    top = cut(hashes, levels.length, true);
  }
  return levels.flat();
}

function cut(list: readonly unknown[], level: number, holdsItems: boolean): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  for (const [index, item] of list.entries()) {
    const length = index + 1 - start;
    const isFull = length === PIECE_ITEMS.most || index === list.length - 1;
    if (!isFull && (length < PIECE_ITEMS.least || !endsPiece(item))) continue;
    const stretch = list.slice(start, index + 1);
    const items = JSON.stringify(stretch);
    // Half the length of a stored file's hash, so that neither is taken for the other.
    const hash = digestOf(`${level} ${holdsItems} ${items}`).toString('hex', 0, 16);
    pieces.push({ hash, level, items, holds: holdsItems ? [...new Set(stretch as string[])] : [] });
    start = index + 1;
  }
  return pieces;
}

const endsPiece = (item: unknown): boolean => digestOf(JSON.stringify(item)).readUInt32BE() % PIECE_ITEMS.oneIn === 0;

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();
