import type { EditedLine, NodeDiff } from '#model';

/** A line of SQL that an edit took out (`-`) or put in (`+`). `number` counts in the text that has it. */
export interface SqlLine {
  mark: '-' | '+';
  number: number;
  text: string;
}

/** Changed lines with no unchanged one between them. `at` is where they begin in the new SQL. */
interface Block {
  at: number;
  removed: SqlLine[];
  added: SqlLine[];
}

/** A longer block holds more than the one edit, so it is not shown whole. */
const MAX_BLOCK_LINES = 5;

/** The SQL at one place of a node's edit, as it was and as it is. Empty where the node's diff has no change there. */
export function sqlAt({ logic }: Pick<NodeDiff, 'logic'>, { line }: Pick<EditedLine, 'line'>): SqlLine[] {
  const blocks = blocksOf(logic.find(({ kind }) => kind === 'sql')?.diff ?? '');
  const block =
    blocks.find(({ added }) => added.some(({ number }) => number === line)) ??
    blocks.find(({ at, added }) => added.length === 0 && (at === line || at === line + 1));
  if (!block) return [];
  const { at, removed, added } = block;
  const own = (lines: SqlLine[]): SqlLine[] => lines.slice(line - at, line - at + 1);
  if (removed.length === added.length) return dedented([...own(removed), ...own(added)]);
  if (removed.length + added.length <= MAX_BLOCK_LINES) return dedented([...removed, ...added]);
  return dedented(added.length > 0 ? own(added) : removed.slice(0, MAX_BLOCK_LINES));
}

function blocksOf(diff: string): Block[] {
  const blocks: Block[] = [];
  let [before, after] = [0, 0];
  let open: Block | undefined;
  for (const line of diff.split('\n')) {
    const [mark, text] = [line.charAt(0), line.slice(1).replaceAll('\t', '  ')];
    if (mark === '-' || mark === '+') {
      if (!open) blocks.push((open = { at: after, removed: [], added: [] }));
      if (mark === '-') open.removed.push({ mark, number: before++, text });
      else open.added.push({ mark, number: after++, text });
    } else {
      const hunk = /^@@ -(\d+),\d+ \+(\d+)/.exec(line);
      [before, after] = hunk ? [Number(hunk[1]), Number(hunk[2])] : [before + 1, after + 1];
      open = undefined;
    }
  }
  return blocks;
}

function dedented(lines: SqlLine[]): SqlLine[] {
  const written = lines.filter(({ text }) => text.trim() !== '');
  const indent = Math.min(...written.map(({ text }) => text.search(/\S/)));
  return written.map((line) => ({ ...line, text: line.text.slice(indent) }));
}
