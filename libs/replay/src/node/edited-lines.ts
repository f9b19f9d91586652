import { diffArrays } from 'diff';
import { editedLines, type Hunk } from '#logic';
import { changesValues, type EditedLine, type Effect } from '#model';
import type { NodeVersion } from './versions.js';

/** More hunks than this are a rewrite, and are not replayed one by one. */
const MOST_REPLAYED = 10;

export const changesAnything = (effect: Effect): boolean =>
  changesValues(effect) ||
  [effect.addedColumns, effect.removedColumns, effect.retypedColumns ?? []].some((names) => names.length > 0);

/** What a hunk does to the old SQL, and what it does to the rest of the edit. Undefined where that SQL does not run. */
export type ReplayHunk = (hunk: Hunk) => Promise<{ alone?: Effect; last?: Effect }>;

/** The places of an edit, as its author knows them. With `replay`, only those that have an effect. */
export async function linesOf(before: NodeVersion, after: NodeVersion, replay?: ReplayHunk): Promise<EditedLine[]> {
  if (before.sql === undefined || after.sql === undefined) return [];
  const hunks = await editedLines(before.sql, after.sql, after.node.dialect);
  const isReplayed = replay && hunks.length > 1 && hunks.length <= MOST_REPLAYED;
  const lines = isReplayed ? await effective(hunks, replay) : hunks.map(({ line, did }) => ({ line, did }));
  const written = lines.map(asWritten(before.node.sql, after.node.sql, after.sql));
  // A query that was put together from steps is nowhere to be looked up, and the other lines may not be the whole edit.
  const isGenerated = after.node.sql === undefined || written.some(({ isCompiled }) => isCompiled);
  return after.node.transformations && isGenerated ? [] : written;
}

/**
 * A hunk that moves a filter has an effect alone or last, but not both, and half of a renaming does not run. Such
 * hunks are listed only where no other explains the edit.
 */
async function effective(hunks: Hunk[], replay: ReplayHunk): Promise<EditedLine[]> {
  const ranked: { rank: number; line: EditedLine }[] = [];
  for (const hunk of hunks) {
    const { alone, last } = await replay(hunk);
    const known = [alone, last].filter((effect) => effect !== undefined).map(changesAnything);
    const rank = known.length === 0 ? 1 : known.every(Boolean) ? 3 : known.some(Boolean) ? 2 : 0;
    ranked.push({ rank, line: { line: hunk.line, did: hunk.did, ...(rank === 3 && alone && { effect: alone }) } });
  }
  const best = Math.max(1, ...ranked.map(({ rank }) => rank));
  return ranked.filter(({ rank }) => rank === best).map(({ line }) => line);
}

/** Moves a line of the query that ran to the line of the template that gave it, if that was edited. */
function asWritten(was: string | undefined, written: string | undefined, ran: string): (one: EditedLine) => EditedLine {
  if (written === undefined || written === ran) return (one) => one;
  const [template, query] = [linesIn(written), linesIn(ran)];
  const edits = blocksOf(linesIn(was ?? ''), template).filter(({ isSame }) => !isSame);
  // Where lines were only taken out, the edit is at the lines on either side.
  const edited = edits.flatMap(({ right }) => (right.lines.length > 0 ? right.lines : [right.start - 1, right.start]));
  const blocks = blocksOf(template, query);
  return (one) => {
    const block = blocks.find(({ right }) => right.lines.includes(one.line));
    const offset = one.line - (block?.right.start ?? 0);
    const sources = block?.left.lines ?? [];
    const candidates = block?.isSame ? sources.slice(offset, offset + 1) : sources;
    const distance = (line: number): number => Math.abs(line - (block?.left.start ?? 0) - offset);
    const [line] = candidates.filter((at) => edited.includes(at)).sort((a, b) => distance(a) - distance(b));
    if (line !== undefined) return { ...one, line };
    return { ...one, did: `${one.did} (through a macro or a variable)`, isCompiled: true };
  };
}

const linesIn = (text: string): string[] => text.split('\n').map((line) => line.trim());

interface Block extends Record<'left' | 'right', { start: number; lines: number[] }> {
  isSame: boolean;
}

/** Two texts as stretches of lines, counted from 1, that are in turn the same and not. */
function blocksOf(left: string[], right: string[]): Block[] {
  const blocks: Block[] = [];
  const next = { left: 1, right: 1 };
  for (const { added, removed, count } of diffArrays(left, right)) {
    const isSame = !added && !removed;
    let block = blocks.at(-1);
    if (block?.isSame !== isSame) {
      block = { isSame, left: { start: next.left, lines: [] }, right: { start: next.right, lines: [] } };
      blocks.push(block);
    }
    for (let at = 0; at < count; at++) {
      if (!added) block.left.lines.push(next.left++);
      if (!removed) block.right.lines.push(next.right++);
    }
  }
  return blocks;
}
