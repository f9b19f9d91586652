import { formatNumber, type Review } from '#model';
import { reviewFacts, type ReviewLine } from '../review-facts.js';
import { code, comment, diffBlock, folded } from './blocks.js';
import { tableEvidence } from './table-evidence.js';

/** By this first line a job finds the comment that it wrote before. */
const MARKER = '<!-- driftline-review -->';

const MOST_LINES = 20;
const MOST_DETAILS = 20;

/** For a pull request's comment: the verdict, each edit with what it does, and the evidence, folded. */
export function reviewMarkdown(review: Review): string {
  const { headline, sections, details } = reviewFacts(review, { text: code, node: (name) => `**${code(name)}**` });
  return comment([
    `${MARKER}\n### Driftline: ${headline}`,
    ...sections.map(({ title, lines }) => `**${title}**\n\n${list(lines)}`),
    ...details
      .slice(0, MOST_DETAILS)
      .map(({ title, node: { table }, edit, remarks }) =>
        folded(
          title,
          [
            edit?.file && edit.logic.length > 0 ? code(edit.file) : '',
            ...(edit?.logic ?? []).map((change) => diffBlock(change.diff.split('\n'))),
            remarks.join(' '),
            ...(table?.status === 'different' ? tableEvidence({ ...table, work: undefined }) : []),
          ],
          false,
        ),
      ),
    details.length > MOST_DETAILS
      ? `The JSON report has ${formatNumber(details.length - MOST_DETAILS)} more tables.`
      : '',
  ]);
}

function list(lines: ReviewLine[]): string {
  const shown = lines
    .slice(0, MOST_LINES)
    .flatMap(({ text, under }) => [`- ${text}`, ...under.map((one) => `  - ${one}`)]);
  return [
    ...shown,
    ...(lines.length > MOST_LINES ? [`- and ${formatNumber(lines.length - MOST_LINES)} more`] : []),
  ].join('\n');
}
