import type { NodeSql } from './node-sql.js';
import { parseStatement, unlessUnreadable } from './parser.js';
import { readStatement } from './query/read-query.js';
import { listedValue } from './query/relation.js';

/** The columns of the result that its GROUP BY makes unique together, in their order there and as the SQL spells them. */
export function groupKey(q: Omit<NodeSql, 'inputs'>): Promise<string[] | undefined> {
  return unlessUnreadable(async () => {
    if (!/\bgroup\b/i.test(q.sql)) return undefined;
    const statement = await parseStatement(q);
    if (statement.kind === 'insert') return undefined;
    const { columns, key = [] } = readStatement(statement, { ...q, inputs: [] });
    const named = columns.filter(({ name, value }) => name !== '' && listedValue(columns, name) === value);
    const found = new Set(key.map(({ signature }) => named.find(({ value }) => value.signature === signature)));
    if (key.length === 0 || found.has(undefined)) return undefined;
    return named.filter((column) => found.has(column)).map(({ name }) => name);
  });
}
