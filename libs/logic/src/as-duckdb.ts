import { endAlike, matchInput } from './match-input.js';
import { dialectOf, type NodeSql } from './node-sql.js';
import { parseStatement, translate, Unreadable } from './parser.js';
import { FILE_READER, referencesIn, stemOf, type Reference } from './tables-read.js';
import { folded, treeOf } from './tree.js';
import { closerOf, spliced, statementWords, unquoted, type Splice, type Word } from './words.js';

/**
 * The node's query in DuckDB's dialect, reading each input as `nameOf(node)`. Names are replaced in the text, so SQL
 * that is DuckDB's already stays otherwise as it was written.
 */
export async function asDuckDb(
  q: NodeSql,
  nameOf: (node: string) => string,
): Promise<{ sql: string } | { reason: string }> {
  try {
    const dialect = dialectOf(q.dialect);
    const { kind, query, columns } = await parseStatement(q);
    if (kind === 'insert' || columns.length > 0) throw new Unreadable('its SQL is not one SELECT');
    const words = statementWords(q.sql, dialect);
    const references = referencesIn(query, dialect);
    const newName = ({ parts, ctes }: Reference): string => {
      const node = matchInput(parts, q.inputs)?.input.node;
      if (node === undefined) throw new Unreadable(`its SQL reads ${parts.join('.')}, which is not among its inputs`);
      if (ctes.has(folded(nameOf(node)))) throw new Unreadable(`its SQL has a CTE named ${nameOf(node)}`);
      return nameOf(node);
    };
    const names = new Map(references.map((reference) => [reference, newName(reference)]));
    const tables = [...tableSplices(q.sql, words, names), ...fileSplices(words, names)];
    const renamed = spliced(q.sql, [...tables, ...qualifierSplices(words, references, tables)]);
    const sql = queryIn(renamed, dialect, kind === 'create');
    return { sql: dialect === 'duckdb' ? sql : await translate(sql, dialect) };
  } catch (error) {
    if (error instanceof RangeError) return { reason: 'its SQL is nested too deeply' };
    if (error instanceof Unreadable) return { reason: error.message };
    throw error;
  }
}

/** A table with no alias gets its old name as one. */
function tableSplices(sql: string, words: Word[], names: Map<Reference, string>): Splice[] {
  // The parser counts code points.
  const points = Array.from(sql);
  return [...names].flatMap(([{ table, parts }, name]) => {
    if (!table) return [];
    const end = points.slice(0, Number(treeOf(treeOf(table.name).span).end)).join('').length;
    const last = words.findIndex((word) => word.end === end);
    let first = last;
    // BigQuery's projects have hyphens.
    while (['.', '-'].includes(words[first - 1]?.key ?? '')) first -= 2;
    const [start, own] = [words[first]?.start, words[last]];
    if (start === undefined || !own) throw new Unreadable(`its SQL names ${parts.join('.')} in an unknown way`);
    const written = sql.slice(own.start, own.end);
    const quote = written.startsWith('`') ? '`' : '"';
    const stem = stemOf(parts.at(-1) ?? '');
    const alias = /[./]|^'/.test(written) ? quote + stem.replaceAll(quote, quote + quote) + quote : written;
    const isPivoted = /^(un)?pivot$/.test(words[first - 1]?.key ?? '');
    return { start, end, text: table.alias || isPivoted ? name : `${name} as ${alias}` };
  });
}

function fileSplices(words: Word[], names: Map<Reference, string>): Splice[] {
  const byPath = new Map([...names].flatMap(([{ table, parts }, name]) => (table ? [] : [[parts.join(), name]])));
  return words.flatMap(({ key, start }, at) => {
    if (!FILE_READER.test(key) || words[at + 1]?.key !== '(') return [];
    const call = words.slice(at, closerOf(words, at + 1) + 1);
    const [text, ...others] = new Set(call.flatMap((word) => byPath.get(unquoted(word.key)) ?? []));
    if (text === undefined || others.length > 0) throw new Unreadable('its SQL reads several inputs in one call');
    return { start, end: call.at(-1)?.end ?? start, text };
  });
}

/** Shortens `shop.orders.id` to `orders.id`. */
function qualifierSplices(words: Word[], references: Reference[], tables: Splice[]): Splice[] {
  const names = references.filter(({ table }) => table && !table.alias).map(({ parts }) => parts.map(folded));
  return words.flatMap(({ start }, at) => {
    if (words[at - 1]?.key === '.' || words[at + 1]?.key !== '.') return [];
    if (tables.some((table) => table.start <= start && start < table.end)) return [];
    const path: Word[] = [];
    for (let next = at, word; (word = words[next]) && words[next + 1]?.key === '.'; next += 2) path.push(word);
    const keys = path.map(({ key }) => folded(unquoted(key)));
    if (names.some((name) => name.at(-1) === keys[0])) return [];
    const table = path.find((_, index) => index > 0 && names.some((name) => endAlike(name, keys.slice(0, index + 1))));
    return table ? { start, end: table.start, text: '' } : [];
  });
}

/** Without `create table … as`, and the brackets, comments and semicolon around it. */
function queryIn(sql: string, dialect: string, isCreate: boolean): string {
  let words = statementWords(sql, dialect);
  const opens = ({ key }: Word, at: number): boolean =>
    key === 'as' && /^(select|with|from|values|\()$/.test(words[at + 1]?.key ?? '');
  if (isCreate) words = words.slice(words.findIndex(opens) + 1);
  while (words[0]?.key === '(' && closerOf(words, 0) === words.length - 1) words = words.slice(1, -1);
  return sql.slice(words[0]?.start, words.at(-1)?.end);
}
