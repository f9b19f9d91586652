import { closerOf, depthChange, type Word } from '../words.js';
import { keysOf, wordsIn, type Phrase } from './phrases.js';

export interface Change {
  removed: Phrase[];
  added: Phrase[];
}

const NOUNS = new Map([
  ['select', 'the column'],
  ['where', 'the filter'],
  ['having', 'the filter'],
  ['qualify', 'the filter'],
  ['on', 'the condition'],
  ['group by', 'the grouping by'],
  ['order by', 'the ordering by'],
]);

const MAX_QUOTE_LENGTH = 70;

/** What a change did, as a clause that follows `line 4`. */
export function describeChange(change: Change, before: string, after: string): string {
  const { removed, added } = withoutMovedLead(change);
  if (removed.length === 0) return `added ${named(added, after)}`;
  if (added.length === 0) return `dropped ${named(removed, before)}`;
  const [[old], [now]] = [removed, added];
  const changed = (was: Word[], is: Word[]): string => `changed ${quoted(was, before)} to ${quoted(is, after)}`;
  if (!old || !now || removed.length + added.length > 2 || old.clause !== now.clause)
    return `replaced ${named(removed, before)} with ${named(added, after)}`;
  if (keysOf(old.lead) === keysOf(now.lead)) return changed(...narrowed(old, now));
  if (keysOf(old.body) !== keysOf(now.body)) return changed(wordsIn(removed), wordsIn(added));
  if (old.clause === 'join' && joinKind(old) !== joinKind(now))
    return `turned ${joinKind(old)} join into ${joinKind(now)} one`;
  const [wasDistinct, isDistinct] = [old, now].map(({ lead }) => keysOf(lead) === 'select distinct');
  if (wasDistinct !== isDistinct) return `${isDistinct ? 'added' : 'dropped'} distinct`;
  return /^(and|or)$/.test(keysOf(old.lead)) ? changed(wordsIn(removed), wordsIn(added)) : changed(old.lead, now.lead);
}

/** The first word of the new text that the change wrote. */
export function firstDifference(change: Change): Word | undefined {
  const { removed, added } = withoutMovedLead(change);
  if (added.length === 0) return change.added[0]?.lead[0];
  const old = wordsIn(removed);
  // A comma is on the line of the item before.
  return wordsIn(added).find(({ key }, at) => key !== old[at]?.key && (at > 0 || key !== ','));
}

/** Without a last phrase that only passed the clause's keyword on, or took it over. */
function withoutMovedLead({ removed, added }: Change): Change {
  const [old, now] = [removed.at(-1), added.at(-1)];
  const [oldLeads, newLeads] = [removed, added].map((side) => keysOf(side[0]?.lead ?? []));
  const isMoved = old && now && removed.length + added.length > 2 && keysOf(old.body) === keysOf(now.body);
  const isOr = [old, now].some((phrase) => keysOf(phrase?.lead ?? []) === 'or');
  return isMoved && !isOr && oldLeads === newLeads
    ? { removed: removed.slice(0, -1), added: added.slice(0, -1) }
    : { removed, added };
}

function joinKind({ lead }: Phrase): string {
  const kind = keysOf(lead.filter(({ key }) => key !== 'join' && key !== 'outer')) || 'inner';
  return `${/^[aeiou]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

function named(phrases: Phrase[], text: string): string {
  const [first] = phrases;
  const words = wordsIn(phrases);
  if (!first) return '';
  if (first.clause === 'join' && phrases.slice(1).every(({ clause }) => clause === 'on' || clause === 'using'))
    return `${joinKind(first)} join to ${quoted(first.body, text)}`;
  const noun = NOUNS.get(first.clause);
  const isItem = first.lead.length > 0 && first.body.length > 0 && keysOf(first.lead) !== 'or';
  const isOneClause = phrases.every(({ clause }) => clause === first.clause) || first.body.at(-1)?.key === '(';
  if (!noun || !isItem || !isOneClause) return quoted(words, text);
  const plural = first.clause === 'select' && phrases.length > 1 && first.body.at(-1)?.key !== '(' ? 's' : '';
  return `${noun}${plural} ${quoted(words.slice(first.lead.length), text)}`;
}

/** The least of two phrases that shows how they differ, and still reads as SQL. */
function narrowed(old: Phrase, now: Phrase): [Word[], Word[]] {
  const [a, b] = [old.body, now.body];
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head]?.key === b[head]?.key) head++;
  while (head + tail < shortest && a.at(-1 - tail)?.key === b.at(-1 - tail)?.key) tail++;
  const cut = (from: number, rest: number): [Word[], Word[]] => [
    a.slice(from, a.length - rest),
    b.slice(from, b.length - rest),
  ];
  const least = cut(head, tail);
  if (!NOUNS.has(old.clause))
    return least.some(isLong) || shortest > 8
      ? cut(Math.max(0, head - 2), Math.max(0, tail - 1))
      : [wordsIn([old]), wordsIn([now])];
  const isArgument = /^[(,]$/.test(a[head - 1]?.key ?? '') && /^[),]$/.test(a[a.length - tail]?.key ?? '');
  const isLiteral = least.every((words) => words.length === 1 && /^[\d']/.test(keysOf(words)));
  if (isLiteral && !isArgument) return least;
  const open = a.findLastIndex((word, at) => at < head && depthChange(word) > 0 && closerOf(a, at) >= a.length - tail);
  const isCall = open > 0 && /^\w+$/.test(a[open - 1]?.key ?? '') && !/^(in|over|as)$/.test(a[open - 1]?.key ?? '');
  const call = isCall ? [cut(open - 1, a.length - 1 - closerOf(a, open))] : [];
  const hasSameAlias = tail >= 2 && a.at(-2)?.key === 'as';
  const choices = [...call, cut(0, hasSameAlias ? 2 : 0)].filter((sides) =>
    sides.every((words) => words.length > 0 && !isLong(words)),
  );
  // The words after the difference are context only up to the end of its expression.
  const end = a.slice(a.length - tail).findIndex(({ key }) => key === ')' || key === 'as');
  return choices[0] ?? cut(Math.max(0, head - 2), Math.max(0, tail - (end === -1 ? 2 : Math.min(end, 2))));
}

/** Whether `quoted` would cut it short, and so might hide the difference. */
function isLong(words: Word[]): boolean {
  const lengths = words.map(({ start, end }, at) => end - start + Number(at > 0 && words[at - 1]?.end !== start));
  return lengths.reduce((sum, length) => sum + length, 0) > MAX_QUOTE_LENGTH;
}

/** As written, on one line and without comments. */
function quoted(words: Word[], text: string): string {
  const shown = words[0]?.key === ',' && words.length > 1 ? words.slice(1) : words;
  const pieces = shown.map(
    ({ start, end }, at) => (at > 0 && shown[at - 1]?.end !== start ? ' ' : '') + text.slice(start, end),
  );
  const line = Array.from(pieces.join('').replaceAll(/\s*\n\s*/g, ' '));
  return line.length > MAX_QUOTE_LENGTH
    ? `${line
        .slice(0, MAX_QUOTE_LENGTH - 1)
        .join('')
        .trimEnd()}…`
    : line.join('');
}
