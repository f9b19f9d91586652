import { isAbsolute } from 'node:path';
import { namesCatalog, type WithCatalogs } from './catalogs.js';
import type { Config } from './config.js';
import { withVariables } from './variables.js';

export interface Located {
  /** From the config's folder. Undefined where the mapping only gives a name. */
  table: string | undefined;
  /** Set where the mapping folds many names, such as dated paths, into one node. */
  name: string | undefined;
}

/**
 * What the first of the config's `locations` that matches makes of a name. Each `*` stands for what its fellow matched.
 * Those of an included file count only for its own `pipeline`.
 */
export function locate(config: Config, relation: string, pipeline?: string): Located | undefined {
  for (const { match, table, name, pipelines, folder = '' } of config.locations) {
    if (pipelines && !pipelines.some((own) => own === pipeline)) continue;
    const parts = wildcardsOf(match, relation) ?? wildcardsOf(match, relation.replaceAll(/["`]/g, ''));
    if (parts === undefined) continue;
    const fill = (pieces: string[]): string => pieces.reduce((text, next, index) => text + parts[index - 1] + next);
    const dropsAPart = table === undefined || table.split('*').length <= parts.length;
    return {
      // Piece by piece: a variable's value may hold a `*`, and what a `*` matched must never name a variable.
      table: table && fromFolder(config, folder, fill(table.split('*').map(withVariables))),
      name: name === undefined ? (dropsAPart && parts.length > 0 ? match : undefined) : fill(name.split('*')),
    };
  }
  return undefined;
}

/** A table that is named from `folder`. Its text is kept, as it may end in a version, a `#` or settings. */
export function fromFolder(config: WithCatalogs, folder: string, table: string): string {
  const isWhole = isAbsolute(table) || namesCatalog(config, table) || /^([a-z][\w+.:-]+:\/|\$\{)/i.test(table);
  return folder === '' || isWhole ? table : `${folder}/${table}`;
}

/** Each `*` takes as little as it can, and the last one the rest. */
function wildcardsOf(pattern: string, text: string): string[] | undefined {
  const [first, ...others] = pattern.split('*') as [string, ...string[]];
  if (!text.startsWith(first)) return undefined;
  const parts = [];
  let at = first.length;
  for (const [index, fixed] of others.entries()) {
    const found = index === others.length - 1 ? text.length - fixed.length : text.indexOf(fixed, at);
    if (found < at || !text.startsWith(fixed, found)) return undefined;
    parts.push(text.slice(at, found));
    at = found + fixed.length;
  }
  return at === text.length ? parts : undefined;
}
