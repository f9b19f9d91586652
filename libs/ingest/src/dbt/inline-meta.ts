import type { RunNode } from '#model';

const CONFIG_CALL = /\s*\{\{-?\s*config\s*\(((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'])*?)\)\s*-?\}\}\s*/gs;
const TOKEN = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\S/gs;

/** `before` with the code of `after`, where the two differ only in the `meta` of a `{{ config(…) }}`. */
export function withInlineMetaOf(after: RunNode, before: RunNode): RunNode {
  if ((after.meta ?? before.meta) === undefined || after.sql === undefined || before.sql === undefined) return before;
  return withoutMeta(after.sql) === withoutMeta(before.sql) ? { ...before, sql: after.sql } : before;
}

function withoutMeta(code: string): string {
  const settings: string[] = [];
  const rest = code.replace(CONFIG_CALL, (_, call: string) => {
    const listed = call.trim().replace(/^\{(.*)\}$/s, '$1');
    settings.push(...itemsOf(listed).filter((item) => !/^(meta=|["']meta["']:|$)/.test(item)));
    return '\n';
  });
  return JSON.stringify([settings, rest.trim()]);
}

/** The parts between the outermost commas, without white space. */
function itemsOf(list: string): string[] {
  const items = [''];
  let depth = 0;
  for (const [token] of list.matchAll(TOKEN)) {
    depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
    items.push(token === ',' && depth === 0 ? '' : `${items.pop()}${token}`);
  }
  return items;
}
