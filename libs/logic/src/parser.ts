import { createRequire } from 'node:module';
import type * as Polyglot from '@polyglot-sql/sdk';
import { dialectOf, type NodeSql } from './node-sql.js';
import { listOf, nameIn, opened, spellingOf } from './tree.js';
import { spliced, wordsOf } from './words.js';

/** The one statement of a node's SQL. */
export interface Statement {
  kind: 'query' | 'create' | 'insert';
  query: unknown;
  /** The names that the statement gives to the query's columns, in order. */
  columns: string[];
  /** All that surrounds the query. */
  wrapper: string;
}

/** Says why SQL is beyond what can be known for sure, as a clause such as `its SQL has several statements`. */
export class Unreadable extends Error {}

/** A stack that runs out on a very deep tree gives a RangeError. */
export async function unlessUnreadable<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof Unreadable || error instanceof RangeError) return undefined;
    throw error;
  }
}

export const QUERY_KINDS = new Set(['select', 'union', 'intersect', 'except', 'subquery', 'values', 'pivot']);

/** Parsing blocks the process, and WebAssembly never gives memory back. */
const MAX_SQL_LENGTH = 1_000_000;

export async function parseStatement({ sql, dialect }: Omit<NodeSql, 'inputs'>): Promise<Statement> {
  if (sql.length > MAX_SQL_LENGTH) throw new Unreadable('its SQL is too long to parse');
  const name = dialectOf(dialect);
  const { ast } = await call((parser) => parser.parse(parsable(sql, name), name as Polyglot.Dialect));
  const [statement, ...others] = listOf(ast);
  if (others.length > 0) throw new Unreadable('its SQL has several statements');
  const [kind, fields] = opened(statement);
  if (QUERY_KINDS.has(kind)) return { kind: 'query', query: statement, columns: [], wrapper: '' };
  const { as_select: selected, query = selected, with: ctes, with_cte: ctesBefore = ctes, ...wrapper } = fields;
  if (!['create_table', 'create_view', 'insert'].includes(kind) || !query || ctesBefore)
    throw new Unreadable('its SQL is not one SELECT');
  const columns = listOf(fields.columns).map((column) => nameIn(column) || nameIn(Object(column).name));
  return { kind: kind === 'insert' ? kind : 'create', query, columns, wrapper: spellingOf(wrapper) };
}

export async function translate(sql: string, dialect: string): Promise<string> {
  const result = await call((parser) => parser.transpile(sql, dialect as Polyglot.Dialect, parser.Dialect.DuckDB));
  return result.sql?.[0] ?? '';
}

/**
 * Version 0.12.1 lacks DuckDB's `//`, and its comma at the end of a GROUP BY. `/~` has the length and precedence of
 * `//`, so places in the tree hold for the real text. No such tree is made into SQL again.
 */
function parsable(sql: string, dialect: string): string {
  if (dialect !== 'duckdb') return sql;
  const words = wordsOf(sql, dialect);
  const endsList = /^(\)|;|having|qualify|window|order|limit|union|except|intersect)$/;
  const splices = words.flatMap((word, at) => {
    if (word.key === '//') return { ...word, text: '/~' };
    return word.key === ',' && endsList.test(words[at + 1]?.key ?? ';') ? { ...word, text: ' ' } : [];
  });
  return spliced(sql, splices);
}

let loaded: typeof Polyglot | undefined;

/** A trap leaves the WebAssembly's stack and heap in doubt, so the next call loads it anew. Only `require` can. */
async function call<Result extends { success: boolean; error?: string | null }>(
  use: (parser: typeof Polyglot) => Result,
): Promise<Result> {
  const require = createRequire(import.meta.url);
  const parser = (loaded ??= require('@polyglot-sql/sdk') as typeof Polyglot);
  await parser.init();
  if (parser !== loaded) return call(use);
  const result = use(parser);
  if (result.success) return result;
  if (result.error?.startsWith('WASM ')) {
    loaded = undefined;
    delete require.cache[require.resolve('@polyglot-sql/sdk')];
  }
  throw new Unreadable('its SQL could not be parsed');
}
