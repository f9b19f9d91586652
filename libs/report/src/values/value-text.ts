import { isStruct, sameCell, sharedStart, type Cell } from '#model';
import { fieldShape, type Shape, type Shapes } from './shape.js';

// Values as people read them, in the terminal, in Markdown and on the pages.

/** A value on one line. Text is quoted where it would be mistaken for another, and what cannot be seen is spelt out. */
export function valueText(cell: Cell | undefined, shape?: Shape): string {
  if (typeof cell !== 'string') return literal(cell ?? null, shape);
  return isPlain(cell) ? cell : quoted(cell);
}

/** One side of a change: what it shares with the other side at its start, the part that differs, and the shared end. */
export type Parted = [start: string, differing: string, end: string];

/** Both sides of a change. Where one is longer than `room`, the items and fields that they share give way to `…`. */
export function changeText(
  before: Cell | undefined,
  after: Cell | undefined,
  shapes: Shapes,
  room: number,
): [Parted, Parted] {
  const [was, now] = [before ?? null, after ?? null];
  const areTexts = typeof was === 'string' && typeof now === 'string';
  const isQuoted = areTexts && (!isPlain(was) || !isPlain(now) || looksAlike(was, now));
  const sideText = (cell: Cell, other: Cell, shape: Shape | undefined, isBrief: boolean): string => {
    if (typeof cell !== 'string') return literal(cell, shape, { other, isBrief });
    return isQuoted ? quoted(cell, other) : valueText(cell);
  };
  const both = (isBrief: boolean): string[] => [
    sideText(was, now, shapes[0], isBrief),
    sideText(now, was, shapes[1], isBrief),
  ];
  const whole = both(false);
  const [one = [], other = []] = (whole.some(({ length }) => length > room) ? both(true) : whole).map(unitsOf);
  const start = sharedStart(one, other);
  const end = sharedStart(one.slice(start).reverse(), other.slice(start).reverse());
  const parted = (units: string[]): Parted => [
    units.slice(0, start).join(''),
    units.slice(start, units.length - end).join(''),
    units.slice(units.length - end).join(''),
  ];
  return [parted(one), parted(other)];
}

/** Characters with their accents, and escapes: what a cut must not divide. */
export const unitsOf = (text: string): string[] => text.match(/\\u[\da-f]{4}|\\u\{[\da-f]+\}|\\.|.\p{M}*/gsu) ?? [];

// The joiners and selectors inside an emoji are part of what is seen.
const UNSEEN =
  /(?! )(?!(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)(?:\ufe0f|\u200d(?=\p{Extended_Pictographic})))[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;
const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function isPlain(text: string): boolean {
  return !/^$|^NULL$|^[ "]| $/.test(text) && text.search(UNSEEN) < 0 && text === text.normalize();
}

function looksAlike(one: Cell | undefined, other: Cell | undefined): boolean {
  const seen = (text: string): string => text.replaceAll(/\p{Default_Ignorable_Code_Point}/gu, '').normalize();
  return typeof one === 'string' && typeof other === 'string' && one !== other && seen(one) === seen(other);
}

/** `other` is the text that it is shown beside. */
function quoted(text: string, other?: Cell): string {
  const shown = text.replaceAll(/["\\]/g, '\\$&').replace(UNSEEN, escaped);
  if (typeof other === 'string' && looksAlike(text, other)) {
    const isOwn = (mark: string): boolean => text.split(mark).length !== other.split(mark).length;
    return `"${shown.replaceAll(/\P{ASCII}/gu, (mark) => (isOwn(mark) || /\p{M}/u.test(mark) ? escaped(mark) : mark))}"`;
  }
  return `"${text === text.normalize() ? shown : shown.replaceAll(/\p{M}/gu, escaped)}"`;
}

function escaped(mark: string): string {
  const hex = (mark.codePointAt(0) ?? 0).toString(16);
  return ESCAPES[mark] ?? (hex.length > 4 ? `\\u{${hex}}` : `\\u${hex.padStart(4, '0')}`);
}

interface Beside {
  /** The same part of the other side. */
  other?: Cell;
  /** Leave out what the two share. */
  isBrief?: boolean;
}

const CUT_NOTE = /^… \(cut: \d+ items in all\)$|^\(cut: \d+ items\) …$/;

function literal(cell: Cell, shape: Shape | undefined, { other, isBrief }: Beside = {}): string {
  if (cell === null) return 'NULL';
  if (typeof cell === 'string') {
    const isNumber = shape ? shape.kind === 'number' : /^-?(0|[1-9]\d*)(\.\d+)?$/.test(cell);
    return isNumber || CUT_NOTE.test(cell) ? cell : quoted(cell, other);
  }
  if (Array.isArray(cell)) {
    const others = Array.isArray(other) ? other : [];
    const start = isBrief ? sharedStart(cell, others) : 0;
    const end = isBrief ? sharedStart(cell.slice(start).reverse(), others.slice(start).reverse()) : 0;
    // A neighbour on each side places a scalar in its list.
    const context = cell.some((item) => typeof item === 'object' && item !== null) ? 0 : 1;
    const [from, to] = [Math.max(0, start - context), Math.min(cell.length, cell.length - end + context)];
    const items = cell.slice(from, to).map((item, index) => {
      const beside = { other: others[from + index], isBrief: isBrief && cell.length === others.length };
      if (shape?.kind !== 'map' || !isStruct(item))
        return literal(item, shape?.kind === 'list' ? shape.element : undefined, beside);
      const part = (name: 'key' | 'value'): string =>
        literal(item[name] ?? null, shape[name], {
          ...beside,
          other: isStruct(beside.other) ? beside.other[name] : null,
        });
      return `${part('key')}: ${part('value')}`;
    });
    const text = [...(from > 0 ? ['…'] : []), ...items, ...(to < cell.length ? ['…'] : [])].join(', ');
    return shape?.kind === 'map' ? `{${text}}` : `[${text}]`;
  }
  if (!isStruct(cell)) return String(cell);
  const otherOf = (name: string): Cell | undefined => (isStruct(other) ? other[name] : undefined);
  const all = Object.entries(cell);
  const fields = all
    .filter(([name, field]) => !isBrief || !sameCell(field, otherOf(name)))
    .map(([name, field]) => {
      const text = literal(field, fieldShape(shape, name), { other: otherOf(name), isBrief });
      return `${/^\w+$/.test(name) ? name : quoted(name)}: ${text}`;
    });
  return `{${[...fields, ...(fields.length < all.length ? ['…'] : [])].join(', ')}}`;
}
