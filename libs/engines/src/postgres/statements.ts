import type { Sql } from '#engine';
import { codeOf, messageOf } from '#model';
import { notOnPostgres } from './refusal.js';

/** Within quotes, a quote is doubled. So this finds users' names and texts whole, and nothing inside them. `array['f0']` names no field. */
const TOKEN = /(?:"[^"]*")+|(?<!\barray)\['f[01]'\]|(?:'[^']*')+|\w+|\S/g;

const WORDS = new Map([
  ['double', 'float8'],
  // The only struct is a `mixed` number, which is an array here.
  ["['f0']", '[1]::float8'],
  ["['f1']", '[2]'],
]);

/** What may follow a subquery that has no alias. */
const CLAUSES = new Set([')', ',', ...'where group order limit union join left full on using'.split(' ')]);

/** A query that was written for every engine, as PostgreSQL spells it. Before version 16 each subquery needs an alias. */
export function postgresText(query: Sql): string {
  const { text } = query.compile({
    name: (name) => `"${name.replaceAll('"', '""')}"`,
    // An E string means the same under any `standard_conforming_strings`.
    text: (constant) => `${constant.includes('\\') ? 'E' : ''}'${constant.replaceAll(/['\\]/g, '$&$&')}'`,
  });
  if (text.includes('\0')) throw notOnPostgres('hold the character U+0000');
  const tokens = text.match(TOKEN) ?? [];
  const open: { opener?: string; isSubquery: boolean }[] = [];
  let at = -1;
  return text.replaceAll(TOKEN, (token) => {
    at++;
    const before = tokens[at - 1];
    if (token === '(') {
      const isOperand = tokens[at - 2] === 'distinct' || ['trim', 'extract'].includes(open.at(-1)?.opener ?? '');
      open.push({ opener: before, isSubquery: before === 'join' || (before === 'from' && !isOperand) });
      return before === 'count_if' ? '(*) filter (where ' : token;
    }
    if (token === ')') return open.pop()?.isSubquery && CLAUSES.has(tokens[at + 1] ?? ')') ? `) unnamed${at}` : token;
    return token === 'count_if' ? 'count' : (WORDS.get(token) ?? token);
  });
}

/** SQLSTATEs of what a copy would not meet: arithmetic out of range, a missing feature, a limit of the server's. */
const UNABLE = /^(0A|22|42(?!501|P01)|53|54|XX)/;

/** A refusal where the server could not work out an answer, and otherwise the error itself. */
export function faultOf(error: unknown): unknown {
  const code = codeOf(error) ?? '';
  const isUnable = UNABLE.test(code) || /statement timeout/.test(messageOf(error));
  // The words of a data exception may quote a masked value.
  const reason = code.startsWith('22') ? `SQLSTATE ${code}` : messageOf(error);
  return isUnable ? notOnPostgres(`work this out (${reason})`) : error;
}
