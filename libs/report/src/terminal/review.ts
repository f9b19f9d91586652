import type { Review } from '#model';
import { reviewFacts } from '../review-facts.js';
import { tableEvidence } from './table-evidence.js';
import { badge, indented, moreLines, printable, spaced, type Paint } from './text.js';

const TONES = { changed: 'red', unchanged: 'green', unknown: 'yellow' } as const;
const MOST_DETAILS = 3;

/** The verdict, each edit with what it does, and the rows of the first few tables that the change alters. */
export function reviewText(review: Review, paint: Paint): string[] {
  const { headline, sections, details } = reviewFacts(review, {
    text: printable,
    node: (name) => paint.bold(printable(name)),
  });
  const changed = details.flatMap(({ node: { verdict, table }, ...rest }) =>
    verdict === 'changed' && table?.status === 'different' ? { ...rest, table } : [],
  );
  return spaced(
    [`${badge(review.status, TONES[review.status], paint)}  ${headline}`],
    ...sections.map(({ title, lines }) => [
      paint.bold(title),
      ...indented(lines.flatMap(({ text, under }) => [text, ...indented(under)])),
    ]),
    ...changed
      .slice(0, MOST_DETAILS)
      .map(({ title, remarks, table }) => [
        paint.bold(printable(title)),
        ...indented(spaced(remarks, tableEvidence({ ...table, work: undefined }, paint))),
      ]),
    moreLines(changed.length - MOST_DETAILS),
  );
}
