import { inlineSql, isSql, stepsOf } from './logic.js';
import { templatesIn } from './placeholders.js';
import { itemsOf, settingsOf, textsOf, type Settings, type StoryNode } from './story.js';

const OPENS_WITH_CTE = /^(?:\s|--.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*with\b/i;

/**
 * A node's steps as one query, for replays and column lineage. Undefined unless each step ran one statement, and where
 * the node's own SQL is that query already. `config` is its snapshot with the placeholders put back.
 */
export function oneQueryOf(node: StoryNode, config: Settings): string | undefined {
  const { transformer, params, read, pre_sql, post_sql } = config;
  if (textsOf([settingsOf(read).query, ...itemsOf(pre_sql), ...itemsOf(post_sql)]).length > 0) return undefined;
  const steps = [...(transformer ? [{ params }] : []), ...stepsOf(config)];
  const ran = node.executed_sql ?? [];
  if (steps.length === 0 || ran.length !== steps.length) return undefined;
  // What a function made of a variable may hold a secret, in a form that cannot be found again.
  if (steps.some((step) => !isSql(step) && templatesIn(step).length > 0)) return undefined;

  const own = ran.map((statement, at) => (inlineSql(steps[at]) ?? statement).trim().replace(/;$/, ''));
  const statements = [...firstInputOf(config, own[0] ?? ''), ...own];
  return statements.length === 1 && steps.every(isSql) ? undefined : statements.reduce(feeding);
}

/** Of several dependencies, a node that reads nothing else starts from the first. */
function firstInputOf({ read, inputs, depends_on }: Settings, statement: string): string[] {
  const [first, second] = textsOf(depends_on);
  const readsMore = [read, inputs].some((each) => Object.keys(settingsOf(each)).length > 0);
  if (first === undefined || second === undefined || readsMore || !/\bdf\b/.test(statement)) return [];
  return [`SELECT * FROM "${first.replaceAll('"', '""')}"`];
}

/** A step calls the result of the one before it `df`. Its lines stay whole, so that an edit is found at its line. */
function feeding(before: string, step: string): string {
  return `WITH df AS (\n${before}\n)\n${OPENS_WITH_CTE.test(step) ? `SELECT * FROM (\n${step}\n)` : step}`;
}
