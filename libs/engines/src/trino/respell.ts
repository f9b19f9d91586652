import { printedSql, type Sql } from '#engine';

const TOKEN = /(?:'[^']*')+|(?:"[^"]*")+|\w+|::|\s+|./gs;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['case', 'end'],
]);
/** What a value is made of, with no space between: names, constants, dots, and whatever is bracketed. */
const OF_A_VALUE = /^[\w'".([]/;
const ENTRY_FIELDS: Record<string, number> = { key: 1, value: 2 };

/**
 * A query that all engines share, in Trino's spelling of `x::type`, `x['f0']`, `left(x, n)`, a whole number
 * past 64 bits and `select unnest(x) as y`. Names and texts are quoted by then, and are kept as they are.
 */
export function respelled(query: Sql): Sql {
  const tokens = (query.compile().text.match(TOKEN) ?? []).values();

  /** Up to the closer, with each bracketed part as one piece. */
  function piecesUntil(closer?: string): string[] {
    const pieces: string[] = [];
    for (const token of tokens) {
      if (token === closer) break;
      const end = CLOSERS.get(token);
      if (end === undefined)
        pieces.push(/^\d{19,}$/.test(token) && pieces.at(-1) !== '.' ? `(decimal '${token}')` : token);
      else if (token === '(' && pieces.at(-1) === 'left') pieces.splice(-1, 1, 'substr', prefix(piecesUntil(end)));
      // `array['f0']` is a list of one text, and no field of `array`.
      else if (token === '[' && pieces.at(-1) === 'array') pieces.push(`[${withCasts(piecesUntil(end))}]`);
      else pieces.push(bracketed(token, piecesUntil(end), end));
    }
    return withUnnesting(pieces);
  }
  return printedSql(withCasts(piecesUntil()));
}

const prefix = (pieces: string[]): string => `(${withCasts(pieces.with(pieces.indexOf(','), ', 1,'))})`;

/** Moves each `unnest(x) as y` of a select list to the end of its query, which must end with its `from`. */
function withUnnesting(pieces: string[]): string[] {
  const [lists, names] = [[] as string[], [] as string[]];
  const isSelected = (piece: string, at: number): boolean => piece === 'unnest' && pieces[at + 3] === 'as';
  for (let at = pieces.findIndex(isSelected); at >= 0; at = pieces.findIndex(isSelected)) {
    lists.push(pieces.splice(at, 5)[1] ?? '');
    names.push(pieces[at] ?? '');
  }
  return lists.length === 0 ? pieces : [...pieces, ` cross join unnest(${lists.join()}) items(${names.join()})`];
}

function bracketed(opener: string, pieces: string[], closer: string): string {
  const text = withCasts(pieces);
  // Given this comparison bare in a join, Trino 434 loses the matches of a column that is all NULL on one side.
  const isNullSafe = opener === '(' && pieces.some((piece, at) => piece === 'distinct' && pieces[at - 2] === 'not');
  return isNullSafe ? `(coalesce(${text}, false))` : byPlace(opener + text + closer);
}

function byPlace(piece: string): string {
  const [, index, entry] = /^\['(?:f(\d+)|(key|value))'\]$/.exec(piece) ?? [];
  if (index !== undefined) return `[${Number(index) + 1}]`;
  return entry === undefined ? piece : `[${ENTRY_FIELDS[entry]}]`;
}

function withCasts(pieces: string[]): string {
  const done: string[] = [];
  for (let at = 0; at < pieces.length; at++) {
    const piece = pieces[at] ?? '';
    if (piece !== '::') {
      done.push(piece);
      continue;
    }
    const value = done.splice(done.findLastIndex((one) => !OF_A_VALUE.test(one)) + 1);
    const type = pieces.slice(at + 1, at + (pieces[at + 2]?.startsWith('(') ? 3 : 2));
    done.push(`cast(${value.join('')} as ${type.join('')})`);
    at += type.length;
  }
  return done.join('');
}
