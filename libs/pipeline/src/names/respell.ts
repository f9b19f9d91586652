import { parse } from 'node:path';
import { diffArrays } from 'diff';
import escapeRegExp from 'escape-string-regexp';
import type { RunNode } from '#model';

export type Spellings = readonly (readonly [from: string, to: string])[];

const WORD = String.raw`[\p{L}\p{N}_]`;
const MOST_EDITED_WORDS = 2000;

/** The ways in which logic may name a node's table, before and after it was renamed. */
export function spellingsOf(before: RunNode, after: RunNode): [string, string][] {
  const lastPart = (name: string): string => /([^."`[\]]+)["`\]]?$/.exec(name)?.[1] ?? name;
  const waysOf = ({ name, relation, table }: RunNode): (string | undefined)[] => [
    name,
    lastPart(name),
    relation,
    relation && lastPart(relation),
    table && (table.includes('#') ? lastPart(table.slice(table.indexOf('#') + 1)) : parse(table).name),
  ];
  const now = waysOf(after);
  const pairs = waysOf(before).flatMap((from, at): [string, string][] => {
    const to = now[at];
    return from && to && from !== to ? [[from, to]] : [];
  });
  return [...new Map(pairs.map((pair) => [pair.join('\0'), pair])).values()];
}

/**
 * An earlier node's logic with a new name in each place where the `later` logic has it instead of the old one. A column
 * or an alias that only shares the old name is the same in both, and so stays.
 */
export function respelled(earlier: RunNode, later: RunNode, spellings: Spellings): RunNode {
  if (spellings.length === 0) return earlier;
  const { sql, compiledSql, executedSql, config, transformations } = earlier;
  return { ...earlier, ...respellAll({ sql, compiledSql, executedSql, config, transformations }, later, spellings) };
}

function respellAll<T>(earlier: T, later: unknown, spellings: Spellings): T {
  if (typeof earlier === 'string')
    return typeof later === 'string' ? (respell(earlier, later, spellings) as T) : earlier;
  if (typeof earlier !== 'object' || earlier === null) return earlier;
  const others = new Map(Object.entries(later ?? {}));
  const entries = Object.entries(earlier).map(([name, part]) => [name, respellAll(part, others.get(name), spellings)]);
  return (Array.isArray(earlier) ? entries.map(([, part]) => part) : Object.fromEntries(entries)) as T;
}

function respell(earlier: string, later: string, spellings: Spellings): string {
  if (earlier === later) return earlier;
  const [was, now] = [earlier, later].map((text) => wordsOf(text, spellings.flat()));
  const isSame = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();
  const runs = diffArrays(was ?? [], now ?? [], {
    comparator: (one, other) => isSame(one[0], other[0]),
    maxEditLength: MOST_EDITED_WORDS,
  });
  let [text, end] = ['', 0];
  for (const [at, { removed, value }] of (runs ?? []).entries()) {
    const next = runs?.[at + 1];
    if (!removed || !next?.added) continue;
    for (const { 0: word, index } of value) {
      const successor = next.value.find(([other]) =>
        spellings.some(([from, to]) => isSame(from, word) && isSame(to, other)),
      );
      if (successor) [text, end] = [text + earlier.slice(end, index) + successor[0], index + word.length];
    }
  }
  return text + earlier.slice(end);
}

/** The words and marks of a text, inside quotes too. Each of `names` is one word, whatever it holds. */
export function wordsOf(text: string, names: readonly string[]): RegExpExecArray[] {
  const whole = names
    .toSorted((one, other) => other.length - one.length)
    .map((name) => `${escapeRegExp(name)}(?!${WORD})`);
  return [...text.matchAll(new RegExp([...whole, `${WORD}+`, String.raw`\S`].join('|'), 'giu'))];
}
