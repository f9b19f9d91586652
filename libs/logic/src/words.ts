/** A token and its place. Two have the same `key` if only case, or the spacing in a Jinja tag, tells them apart. */
export interface Word {
  key: string;
  start: number;
  end: number;
}

const BACKSLASH_ESCAPES = new Set(['bigquery', 'snowflake', 'spark', 'databricks', 'hive', 'mysql', 'clickhouse']);
const LINE_COMMENTS = new Map([
  ['bigquery', '--|#'],
  ['mysql', '--|#'],
  ['snowflake', '--|//'],
]);

/** Splits any text, also one with Jinja, which the parser's tokenizer refuses. Comments are left out. */
export function wordsOf(text: string, dialect: string): Word[] {
  const escaped = /'[^'\\]*(?:(?:\\[^]|'')[^'\\]*)*'/.source;
  const string = BACKSLASH_ESCAPES.has(dialect) ? escaped : `[eE]${escaped}|(?:'[^']*')+`;
  const pattern = [
    String.raw`(?<skipped>\s+|(?:${LINE_COMMENTS.get(dialect) ?? '--'})[^\n]*|/\*[^]*?(?:\*/|$)|\{#[^]*?(?:#\}|$))`,
    /(?<jinja>\{\{[^]*?(?:\}\}|$)|\{%[^]*?(?:%\}|$))/.source,
    `(?<exact>${string}|${/(?:"[^"]*")+|`[^`]*`|\$(?<tag>[a-zA-Z_]*)\$[^]*?\$\k<tag>\$/.source})`,
    /\d+\.\d*(?:[eE][+-]?\d+)?|[\p{L}\p{N}_$]+|->>|[<>!:]=|<>|::|\|\||\/\/|\*\*|[-=]>|<<|>>|[^]/u.source,
  ].join('|');
  return [...text.matchAll(new RegExp(pattern, 'gu'))].flatMap(({ 0: word, index, groups = {} }) => {
    if (groups.skipped !== undefined) return [];
    const jinja = groups.jinja?.replaceAll(/('[^']*'|"[^"]*")|\s+/g, '$1');
    const key = jinja ?? groups.exact?.replaceAll('\r\n', '\n') ?? word.toLowerCase();
    return { key, start: index, end: index + word.length };
  });
}

/** Without a closing semicolon. */
export function statementWords(text: string, dialect: string): Word[] {
  const words = wordsOf(text, dialect);
  while (words.at(-1)?.key === ';') words.pop();
  return words;
}

export function depthChange({ key }: Word): number {
  return Number(key === '(' || key === '[' || key === '{') - Number(key === ')' || key === ']' || key === '}');
}

/** The index of the bracket that closes the one at `open`, or of the last word. */
export function closerOf(words: readonly Word[], open: number): number {
  let depth = 0;
  for (let at = open, word; (word = words[at]); at++) {
    depth += depthChange(word);
    if (depth === 0) return at;
  }
  return words.length - 1;
}

export function unquoted(name: string): string {
  const quote = /^(["'`])[^]*\1$/.exec(name)?.[1];
  return quote ? name.slice(1, -1).replaceAll(quote + quote, quote) : name.replace(/^\[(.*)\]$/, '$1');
}

export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** The splices must not overlap. Words that they bring together are kept apart. */
export function spliced(text: string, splices: readonly Splice[]): string {
  const pieces: string[] = [];
  let at = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    pieces.push(text.slice(at, splice.start), splice.text);
    at = splice.end;
  }
  const inWord = /[\p{L}\p{N}_"'`]/u;
  return [...pieces, text.slice(at)].reduce((whole, piece) =>
    inWord.test(whole.slice(-1)) && inWord.test(piece.slice(0, 1)) ? `${whole} ${piece}` : whole + piece,
  );
}
