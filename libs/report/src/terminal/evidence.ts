import type { RunDiff } from '#model';
import { CLUE_LABELS, type Clue } from '../clues.js';
import { evidenceOf, reachLines } from '../evidence.js';
import { indented, printable, spaced, type Paint } from './text.js';

const LABEL_WIDTH = 11;
const MAX_SQL_LENGTH = 160;

/** A block for each cause that has evidence, and one for the other edits. */
export function evidenceText(report: RunDiff, paint: Paint): string[] {
  const { causes, edits } = evidenceOf(report);
  const block = (title: string, lines: string[]): string[] => (lines.length > 0 ? [title, ...indented(lines)] : []);
  return spaced(
    ...causes.map((cause) =>
      block(paint.bold(`Why ${printable(cause.source)}`) + (cause.basis && paint.dim(`  ${cause.basis}`)), [
        ...cause.clues.flatMap((clue) => clueLines(clue, paint)),
        ...reachLines(cause).map(([label, text]) => paint.dim(label.padEnd(LABEL_WIDTH)) + printable(text)),
      ]),
    ),
    block(
      paint.bold(causes.length > 0 ? 'Other edits' : 'Edits'),
      edits.flatMap((clue) => clueLines(clue, paint)),
    ),
  );
}

function clueLines({ kind, text, places = [] }: Clue, paint: Paint): string[] {
  const tone = kind === 'cleared' ? paint.green : kind === 'proved' ? paint.red : paint.yellow;
  const width = Math.max(0, ...places.flatMap(({ sql }) => sql.map(({ number }) => String(number).length)));
  const excerpt = places.flatMap(({ sql, note }) => [
    ...sql.map(({ mark, number, text: line }) => {
      const shown = printable(line.length > MAX_SQL_LENGTH ? `${line.slice(0, MAX_SQL_LENGTH)}…` : line);
      return `${paint.dim(String(number).padStart(width))} ${(mark === '-' ? paint.red : paint.green)(`${mark} ${shown}`)}`;
    }),
    (sql.length > 0 ? `${' '.repeat(width)} ^ ` : '') + paint.bold(printable(note)),
  ]);
  return [
    tone(CLUE_LABELS[kind].padEnd(LABEL_WIDTH)) + printable(text),
    ...excerpt.map((line) => ' '.repeat(LABEL_WIDTH) + line),
  ];
}
