import type { RunNode } from '#model';
import { isSettings, itemsOf, settingsOf, textOf, textsOf, type Settings, type StoryNode } from './story.js';

/** Odibi sets `cache` by itself, once a node has three readers. */
const NOT_LOGIC = new Set([
  'name',
  'description',
  'explanation',
  'explanation_file',
  'runbook_url',
  'tags',
  'source_yaml',
  'cache',
  'log_level',
]);
/** Under these the names are the user's own, and a null or an empty list means something. */
const VERBATIM = new Set(['params', 'options']);
/** `executed_sql` has only the first 50 characters of these. */
const HOOK = /^(?:pre|post)_sql\[\d+\]: /;

/** A node's logic, with each statement in `sql` alone. `config` is its snapshot with the placeholders put back. */
export function logicOf(node: StoryNode, config: Settings): Pick<RunNode, 'sql' | 'config' | 'transformations'> {
  const { pre_sql, post_sql, ...settings } = config;
  const { query, ...read } = settingsOf(config.read);
  const steps = stepsOf(config);
  const statements = [...itemsOf(pre_sql), query, ...stepStatements(node, steps), ...itemsOf(post_sql)];
  const inline = stepsOf(node.config_snapshot).map(inlineSql);
  const transform = { ...settingsOf(config.transform), steps: steps.map((step) => (isSql(step) ? 'sql' : step)) };
  return {
    sql: joined(textsOf(statements)),
    config: settingsOf(pruned({ ...settings, read, transform })),
    transformations: (node.transformation_stack ?? []).filter((name) => name !== null && !inline.includes(name)),
  };
}

/**
 * SQL that a function generates lists its input's columns, so it changes with them while the node stays the same.
 * It is left out, unless the node has a `sql_file`, whose text only `executed_sql` has and cannot be told from it.
 */
function stepStatements(node: StoryNode, steps: unknown[]): (string | undefined)[] {
  const rendered = stepsOf(node.config_snapshot).map(inlineSql);
  const hasFile = steps.some((step) => settingsOf(step).sql_file);
  const generates = Boolean(node.config_snapshot?.transformer) || !steps.every(isSql);
  return (node.executed_sql ?? []).flatMap((statement) => {
    const at = rendered.indexOf(statement);
    if (at >= 0) return [inlineSql(steps[at])];
    return (hasFile || !generates) && !HOOK.test(statement) ? [statement] : [];
  });
}

/** A semicolon on its own line cannot end up in a closing comment. */
function joined(statements: string[]): string | undefined {
  return statements.map((statement) => statement.trim().replace(/;$/, '')).join('\n;\n') || undefined;
}

export const stepsOf = (config: unknown): unknown[] => itemsOf(settingsOf(settingsOf(config).transform).steps);
export const inlineSql = (step: unknown): string | undefined => textOf(step) ?? textOf(settingsOf(step).sql);
export const isSql = (step: unknown): boolean => Boolean(inlineSql(step) ?? settingsOf(step).sql_file);

/** Without prose and what is unset, of which each release of Odibi has more. */
function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(pruned);
  if (!isSettings(value)) return value;
  const entries = Object.entries(value)
    .filter(([name]) => !NOT_LOGIC.has(name))
    .map(([name, inner]) => [name, VERBATIM.has(name) ? inner : pruned(inner)] as const);
  return Object.fromEntries(entries.filter(([, inner]) => !isUnset(inner)));
}

function isUnset(value: unknown): boolean {
  return value === null || value === false || (typeof value === 'object' && Object.keys(value).length === 0);
}
