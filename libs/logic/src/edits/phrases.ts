import { depthChange, type Word } from '../words.js';

/** One item of a clause, such as a column of the SELECT list or a term of a WHERE. */
export interface Phrase {
  /** Such as `select`, `join`, `on`, `where` or `group by`. */
  clause: string;
  /** What brings it in: the clause's keywords, a comma, AND or OR. */
  lead: Word[];
  body: Word[];
  /** From the end of the phrase before it, so with the space and comments that precede it. */
  start: number;
  end: number;
}

const CLAUSE =
  /^(select( distinct| all)?|from|where|having|qualify|window|limit|offset|on|using|with( recursive)?|(group|order) by|(union|intersect|except)( all| distinct)?(?= select| from| \( select| by name)|((natural|asof|positional|inner|left|right|full|outer|cross|semi|anti) )*join)(?= |$)/;

/** Cuts a text at its clauses' keywords and between their items. It needs no grammar, and takes any text. */
export function phrasesOf(words: readonly Word[]): Phrase[] {
  const phrases: Phrase[] = [];
  /** The open brackets and CASEs. Only inside the brackets of a query are there clauses. */
  const open: { isQuery: boolean; clause: string }[] = [];
  let clause = '';
  let isBetween = false;
  const begin = (lead: Word[]): Phrase => {
    const start = phrases.at(-1)?.end ?? 0;
    const phrase = { clause, lead, body: [], start, end: lead.at(-1)?.end ?? start };
    phrases.push(phrase);
    return phrase;
  };
  let current: Phrase | undefined;
  for (let at = 0, word; (word = words[at]); at++) {
    const { key } = word;
    const previous = words[at - 1]?.key ?? '';
    if ((open.at(-1)?.isQuery ?? true) && previous !== '.' && previous !== 'as') {
      const isOperator = key === 'from' && previous === 'distinct';
      const keywords = isOperator ? undefined : CLAUSE.exec(keysOf(words.slice(at, at + 5)))?.[0];
      const isLink = key === ',' || key === 'or' || (key === 'and' && !isBetween);
      if (key === 'between' || key === 'and') isBetween = key === 'between';
      if (keywords !== undefined || isLink) {
        clause = keywords?.replace(/^.*(join|select|with).*$/, '$1').replace(/ (all|distinct)$/, '') ?? clause;
        current = begin(words.slice(at, at + (keywords?.split(' ').length ?? 1)));
        at += current.lead.length - 1;
        continue;
      }
    }
    if (depthChange(word) > 0 || key === 'case')
      open.push({ isQuery: key === '(' && /^(select|with|from)$/.test(words[at + 1]?.key ?? ''), clause });
    const closed = depthChange(word) < 0 || (key === 'end' && open.at(-1)?.isQuery === false) ? open.pop() : undefined;
    if (closed?.isQuery) clause = closed.clause;
    // Jinja's statements stand between phrases.
    if (!current || closed?.isQuery || key.startsWith('{%') || previous.startsWith('{%')) current = begin([]);
    current.body.push(word);
    current.end = word.end;
  }
  return phrases;
}

export function keysOf(words: readonly Word[]): string {
  return words.map(({ key }) => key).join(' ');
}

export function wordsIn(phrases: readonly Phrase[]): Word[] {
  return phrases.flatMap(({ lead, body }) => [...lead, ...body]);
}
