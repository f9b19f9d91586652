import type { RunDiff } from '#model';
import { CLUE_LABELS, type Clue } from '../clues.js';
import { capitalized } from '../diff-facts.js';
import { evidenceOf, reachLines } from '../evidence.js';
import { code, diffBlock } from './blocks.js';

/** A heading and blocks for each cause that has evidence, and for the other edits. */
export function evidenceBlocks(report: RunDiff): string[] {
  const { causes, edits } = evidenceOf(report);
  const section = (title: string, blocks: string[]): string[] =>
    blocks.length > 0 ? [`#### ${title}`, ...blocks] : [];
  return [
    ...causes.flatMap((cause) =>
      section(`Why ${code(cause.source)}${cause.basis && `, ${cause.basis}`}`, [
        ...cause.clues.flatMap(clueBlocks),
        ...reachLines(cause).map(([label, text]) => labelled(label, text)),
      ]),
    ),
    ...section(causes.length > 0 ? 'Other edits' : 'Edits', edits.flatMap(clueBlocks)),
  ];
}

function clueBlocks({ kind, text, places = [] }: Clue): string[] {
  const excerpt = places.flatMap(({ sql, note }) => [
    `@@ ${note} @@`,
    ...sql.map((line) => `${line.mark} ${line.text}`),
  ]);
  return [labelled(CLUE_LABELS[kind], text), ...(excerpt.length > 0 ? [diffBlock(excerpt)] : [])];
}

const labelled = (label: string, text: string): string => `**${capitalized(label)}:** ${code(text)}`;
