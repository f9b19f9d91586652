import { closerOf, type Word } from '../words.js';
import { phrasesOf } from './phrases.js';

/** Every use of one name that a query gives to a CTE or a table. */
export interface LocalName {
  defined: Word;
  uses: Word[];
}

/**
 * The local names that went, each with one that came in its place. The new name is nowhere in the old text, and the
 * other way round, so putting one for the other keeps the meaning of either text, even if they are paired wrongly.
 */
export function renamingsOf(before: readonly Word[], after: readonly Word[]): { old: LocalName; now: LocalName }[] {
  const [gone, come] = [localNames(before, after), localNames(after, before)];
  if (gone.length !== come.length) return [];
  return gone.flatMap((old, at) => (come[at] ? { old, now: come[at] } : []));
}

/** Those that `other` lacks, and that stand for nothing else, such as a column or the table that a CTE hides. */
function localNames(words: readonly Word[], other: readonly Word[]): LocalName[] {
  const taken = new Set(other.map(({ key }) => key));
  const keyAt = (at: number): string => words[at]?.key ?? '';
  const phrases = phrasesOf(words);
  const aliases = new Set(
    phrases.flatMap(({ clause, body }) =>
      /^(from|join)$/.test(clause) && body.length > 1 && body.at(-2)?.key !== '.' ? body.slice(-1) : [],
    ),
  );
  const ctes = new Set(
    phrases.flatMap(({ clause, body }) =>
      clause === 'with' && body[1]?.key === 'as' && body[2]?.key === '(' ? body.slice(0, 1) : [],
    ),
  );
  const places = new Map<string, number[]>();
  for (const [at, { key }] of words.entries())
    if (!taken.has(key) && /^[\p{L}_][\p{L}\p{N}_]*$/u.test(key)) places.set(key, [...(places.get(key) ?? []), at]);
  return [...places.values()].flatMap((all) => {
    const uses = all.flatMap((at) => words[at] ?? []);
    const defined = uses.find((word) => ctes.has(word) || aliases.has(word));
    if (!defined) return [];
    const readFrom = ctes.has(defined) ? closerOf(words, words.indexOf(defined) + 2) : Infinity;
    const isLocal = (at: number): boolean =>
      words[at] === defined ||
      (/^(from|join)$/.test(keyAt(at - 1))
        ? at > readFrom && keyAt(at + 1) !== '.'
        : keyAt(at - 1) !== '.' && keyAt(at + 1) === '.');
    return all.every(isLocal) ? { defined, uses } : [];
  });
}
