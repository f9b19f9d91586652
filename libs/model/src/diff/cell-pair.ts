import type { Cell, Row } from '../table-diff.js';
import type { Side } from './plan.js';

const ROOM = 1000;
const LEAST_ROOM = 100;
const CONTEXT = { characters: 40, items: 2 };

/**
 * The changed values of a sample. `show` gives a side's, cut to a length or to the usual one. Where that would cut a
 * change off, what the two sides share before it is cut instead.
 */
export function changedCellsOf(show: (side: Side, maxLength?: number) => Row): { before: Row; after: Row } {
  const [left, right] = [show('left'), show('right')];
  const [wholeLeft, wholeRight] = [show('left', Infinity), show('right', Infinity)];
  const pairs = Object.keys(right).map(
    (name) =>
      [
        name,
        inView([left[name] ?? null, right[name] ?? null], wholeLeft[name] ?? null, wholeRight[name] ?? null),
      ] as const,
  );
  const rowOf = (side: 0 | 1): Row => Object.fromEntries(pairs.map(([name, pair]) => [name, pair[side]]));
  return { before: rowOf(0), after: rowOf(1) };
}

function inView(cut: [Cell, Cell], before: Cell, after: Cell): [Cell, Cell] {
  if (sameCell(cut, [before, after])) return cut;
  const shared = sharedStart(JSON.stringify(before), JSON.stringify(after));
  const isInView = [before, after].every(
    (whole, side) => sharedStart(JSON.stringify(whole), JSON.stringify(cut[side])) > shared,
  );
  return isInView ? cut : [aroundChange(before, after, ROOM), aroundChange(after, before, ROOM)];
}

export const sameCell = (one: Cell | undefined, other: Cell | undefined): boolean =>
  one === other || JSON.stringify(one) === JSON.stringify(other);

/** How many characters or items two values have in common at their start. */
export function sharedStart(one: ArrayLike<Cell>, other: ArrayLike<Cell>): number {
  let count = 0;
  while (count < one.length && count < other.length && sameCell(one[count], other[count])) count++;
  return count;
}

export const isStruct = (cell: Cell | undefined): cell is Record<string, Cell> =>
  typeof cell === 'object' && cell !== null && !Array.isArray(cell);

function aroundChange(cell: Cell, other: Cell | undefined, room: number): Cell {
  if ([cell, other ?? null].every((side) => JSON.stringify(side).length <= room)) return cell;
  if (typeof cell === 'string') return textAround(cell, typeof other === 'string' ? other : '', room);
  if (Array.isArray(cell)) return itemsAround(cell, Array.isArray(other) ? other : [], room);
  if (!isStruct(cell)) return cell;
  const fields = Object.entries(cell);
  const share = Math.max(LEAST_ROOM, Math.floor(room / fields.length));
  return Object.fromEntries(
    fields.map(([name, field]) => [name, aroundChange(field, isStruct(other) ? other[name] : null, share)]),
  );
}

function textAround(text: string, other: string, room: number): string {
  const from = text === other ? 0 : Math.max(0, sharedStart(text, other) - CONTEXT.characters);
  const kept = text.slice(from, from + room).replaceAll(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
  const end = from + room < text.length ? `… (cut: ${text.length} characters in all)` : '';
  return `${from > 0 ? `(cut: ${from} characters) …` : ''}${kept}${end}`;
}

function itemsAround(items: Cell[], others: Cell[], room: number): Cell[] {
  const at = sameCell(items, others) ? 0 : sharedStart(items, others);
  const from = Math.max(0, at - CONTEXT.items);
  const kept: Cell[] = from > 0 ? [`(cut: ${from} items) …`] : [];
  for (let index = from, used = 0; index < items.length; index++) {
    if (index > at && used > room) return [...kept, `… (cut: ${items.length} items in all)`];
    const item = aroundChange(items[index] ?? null, others[index], Math.max(LEAST_ROOM, Math.floor(room / 4)));
    used += JSON.stringify(item).length;
    kept.push(item);
  }
  return kept;
}
