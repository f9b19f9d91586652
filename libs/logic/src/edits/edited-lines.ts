import { diffArrays } from 'diff';
import { listed } from '#model';
import { dialectOf } from '../node-sql.js';
import { depthChange, spliced, statementWords, type Splice, type Word } from '../words.js';
import { describeChange, firstDifference, type Change } from './describe-change.js';
import { keysOf, phrasesOf, wordsIn, type Phrase } from './phrases.js';
import { renamingsOf, type LocalName } from './renamings.js';

export interface Hunk {
  /** In the new text, from 1. */
  line: number;
  /** Such as `turned a left join into an inner one`. */
  did: string;
  /** The old SQL with just this hunk applied, and any renaming of CTEs and aliases. */
  only: string;
  /** The new SQL with just this hunk undone. */
  without: string;
}

/** A change, and where it lies in each text. */
interface Placed extends Change {
  oldAt: number;
  newAt: number;
}

/** Beyond this many differing phrases, an edit is one rewrite. */
const MAX_DIFFERENCES = 500;

/** The separate places of an edit, in order. It goes by words alone, so it takes templates too. */
export function editedLines(before: string, after: string, dialect?: string): Promise<Hunk[]> {
  const words = (text: string): Word[] => statementWords(text, dialectOf(dialect));
  const phrases = (text: string): Phrase[] => phrasesOf(words(text));
  const renamings = renamingsOf(words(before), words(after));
  const [first] = renamings;
  if (!first) return Promise.resolve(hunksOf(before, after, phrases));
  // A renaming touches many lines and does not run in parts, so it is one hunk, and the others are found beside it.
  const nameIn = (text: string, { defined }: LocalName): string => text.slice(defined.start, defined.end);
  const spelled = ({ uses }: LocalName, text: string): Splice[] => uses.map(({ start, end }) => ({ start, end, text }));
  const renaming: Hunk = {
    line: lineAt(after, first.now.defined.start),
    did: `renamed ${listed(renamings.map(({ old, now }) => `${nameIn(before, old)} to ${nameIn(after, now)}`))}`,
    only: spliced(
      before,
      renamings.flatMap(({ old, now }) => spelled(old, nameIn(after, now))),
    ),
    without: spliced(
      after,
      renamings.flatMap(({ old, now }) => spelled(now, nameIn(before, old))),
    ),
  };
  return Promise.resolve([renaming, ...hunksOf(renaming.only, after, phrases)].toSorted((a, b) => a.line - b.line));
}

const lineAt = (text: string, place: number): number => text.slice(0, place).split('\n').length;

function hunksOf(before: string, after: string, phrases: (text: string) => Phrase[]): Hunk[] {
  return balanced(changesOf(phrases(before), phrases(after))).map((changes): Hunk => {
    const spans = changes.map(({ removed, added, oldAt, newAt }) => ({
      old: { start: oldAt, end: removed.at(-1)?.end ?? oldAt },
      now: { start: newAt, end: added.at(-1)?.end ?? newAt },
    }));
    const [first] = changes;
    const place = firstDifference(first)?.start ?? first.added.at(-1)?.end ?? first.newAt;
    return {
      line: lineAt(after, place),
      did: changes.length > 1 ? 'restructured the query' : describeChange(first, before, after),
      only: spliced(
        before,
        spans.map(({ old, now }) => ({ ...old, text: after.slice(now.start, now.end) })),
      ),
      without: spliced(
        after,
        spans.map(({ old, now }) => ({ ...now, text: before.slice(old.start, old.end) })),
      ),
    };
  });
}

/** Pairs phrases that are equal, then those that are alike. What is left was added, dropped or replaced. */
function changesOf(old: Phrase[], now: Phrase[]): Placed[] {
  const bodies = new Map([...old, ...now].map((phrase) => [phrase, `${phrase.clause}: ${keysOf(phrase.body)}`]));
  const steps = aligned({ removed: old, added: now }, (a, b) => bodies.get(a) === bodies.get(b)).flatMap((step) =>
    step.isPair ? step : aligned(step, areAlike),
  );
  const changes: Placed[] = [];
  let [oldAt, newAt] = [0, 0];
  let unpaired: Placed | undefined;
  for (const { removed, added, isPair } of steps) {
    const change = { removed, added, oldAt, newAt };
    [oldAt, newAt] = [removed.at(-1)?.end ?? oldAt, added.at(-1)?.end ?? newAt];
    const hasNewLead = keysOf(removed[0]?.lead ?? []) !== keysOf(added[0]?.lead ?? []);
    const clause = added[0]?.clause;
    // A new first item takes the clause's keyword from the one that was first.
    if (
      isPair &&
      hasNewLead &&
      clause !== 'join' &&
      unpaired &&
      [...unpaired.removed, ...unpaired.added].some((phrase) => phrase.clause === clause)
    ) {
      unpaired.removed = [...unpaired.removed, ...removed];
      unpaired.added = [...unpaired.added, ...added];
    } else if (keysOf(wordsIn(removed)) !== keysOf(wordsIn(added))) changes.push(change);
    unpaired = isPair ? undefined : change;
  }
  return changes;
}

function aligned(whole: Change, comparator: (a: Phrase, b: Phrase) => boolean): (Change & { isPair: boolean })[] {
  const parts = diffArrays(whole.removed, whole.added, { comparator, maxEditLength: MAX_DIFFERENCES });
  if (!parts) return [{ ...whole, isPair: false }];
  const steps: (Change & { isPair: boolean })[] = [];
  const [old, now] = [[...whole.removed], [...whole.added]];
  for (const { added, removed, count } of parts) {
    if (!added && !removed) {
      for (let pairs = 0; pairs < count; pairs++)
        steps.push({ removed: old.splice(0, 1), added: now.splice(0, 1), isPair: true });
      continue;
    }
    let step = steps.at(-1);
    if (!step || step.isPair) steps.push((step = { removed: [], added: [], isPair: false }));
    if (added) step.added = now.splice(0, count);
    else step.removed = old.splice(0, count);
  }
  return steps;
}

/** In one clause, with one alias or half of their words in common. */
function areAlike(a: Phrase, b: Phrase): boolean {
  if (a.clause !== b.clause) return false;
  if (/^(from|limit|offset)$/.test(keysOf(a.lead)) && keysOf(a.lead) === keysOf(b.lead)) return true;
  const [x, y] = [a, b].map(
    ({ body }) => new Set(body.map(({ key }) => key).filter((key) => /\w/.test(key) && key !== 'as')),
  );
  const shared = [...(x ?? [])].filter((key) => y?.has(key)).length;
  const isSameColumn =
    a.clause === 'select' && a.body.at(-1)?.key === b.body.at(-1)?.key && /\w/.test(a.body.at(-1)?.key ?? '');
  return isSameColumn || (shared > 0 && shared * 4 >= (x?.size ?? 0) + (y?.size ?? 0));
}

/** A change that opens a bracket is one hunk with the change that closes it. Those between stay apart. */
function balanced(changes: Placed[]): [Placed, ...Placed[]][] {
  const depthOf = (phrases: Phrase[]): number => wordsIn(phrases).reduce((sum, word) => sum + depthChange(word), 0);
  const hunks: [Placed, ...Placed[]][] = [];
  let unclosed: Placed[] | undefined;
  let depth = 0;
  for (const change of changes) {
    const own = depthOf(change.added) - depthOf(change.removed);
    depth += own;
    if (own !== 0 && unclosed) unclosed.push(change);
    else hunks.push([change]);
    if (own !== 0) unclosed = depth === 0 ? undefined : (unclosed ?? hunks.at(-1));
  }
  return hunks;
}
