import Table from 'cli-table3';
import picocolors from 'picocolors';
import { formatNumber, type Cell } from '#model';
import type { Shape, Shapes } from '../values/shape.js';
import { changeText, unitsOf, valueText } from '../values/value-text.js';

export type Paint = ReturnType<typeof picocolors.createColors>;

export const paintFor = (color: boolean): Paint => picocolors.createColors(color);

// Control characters, and the marks that reorder a line.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;
const ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** A user's text with nothing left in it that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (mark) => ESCAPES[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

const MAX_CELL_LENGTH = 48;

const LEAD_LENGTH = 12;

/** A value, cut to fit a table's cell. */
export function cellText(cell: Cell | undefined, shape?: Shape): string {
  return excerpt(unitsOf(valueText(cell, shape)), 0);
}

/** Two values, cut so that the place where they part stays in view. */
export function cellPairText(before: Cell | undefined, after: Cell | undefined, shapes: Shapes = []): [string, string] {
  const [was, now] = changeText(before, after, shapes, MAX_CELL_LENGTH);
  const same = unitsOf(was[0]).length;
  const reach = same + Math.max(...[was, now].map(([, differing]) => unitsOf(differing).length));
  const from =
    (reach <= MAX_CELL_LENGTH && same < MAX_CELL_LENGTH) || reach === same ? 0 : Math.max(0, same - LEAD_LENGTH);
  return [excerpt(unitsOf(was.join('')), from), excerpt(unitsOf(now.join('')), from)];
}

function excerpt(units: string[], from: number): string {
  const end = from + MAX_CELL_LENGTH;
  return `${from > 0 ? '…' : ''}${units.slice(from, end).join('')}${units.length > end ? '…' : ''}`;
}

const BORDERS = ['top', 'bottom', 'left', 'right', 'mid', 'top-mid', 'top-left', 'top-right', 'bottom-mid'];
const CORNERS = ['bottom-left', 'bottom-right', 'left-mid', 'mid-mid', 'right-mid'];
const chars = { ...Object.fromEntries([...BORDERS, ...CORNERS].map((part) => [part, ''])), middle: '  ' };

/** Rows as aligned lines. `aligns` has an `l` or an `r` for each column; those past its end go left. */
export function aligned(rows: readonly string[][], aligns = ''): string[] {
  if (!rows[0]) return [];
  const colAligns = rows[0].map((_, index) => (aligns[index] === 'r' ? 'right' : 'left'));
  const table = new Table({ chars, colAligns, style: { 'padding-left': 0, 'padding-right': 0, head: [], border: [] } });
  for (const row of rows) table.push(row);
  return table
    .toString()
    .split('\n')
    .map((line) => line.trimEnd());
}

export const indented = (lines: readonly string[]): string[] => lines.map((line) => (line === '' ? '' : `  ${line}`));

/** Blocks of lines with an empty line between those that are not empty. */
export function spaced(...blocks: (readonly string[])[]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index === 0 ? block : ['', ...block]));
}

export function badge(word: string, tone: 'green' | 'yellow' | 'red' | 'blue', paint: Paint): string {
  const label = word.toUpperCase();
  return paint.isColorSupported ? paint.inverse(paint.bold(paint[tone](` ${label} `))) : label;
}

export const timeText = (timestamp: string | null): string => timestamp?.slice(0, 19).replace('T', ' ') ?? '';

/** The line that ends a list which was cut, if it was. */
export const moreLines = (count: number): string[] =>
  count > 0 ? [`and ${formatNumber(count)} more; --json lists all`] : [];
