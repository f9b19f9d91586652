import { z } from 'zod';
import type { Resource } from './artefacts.js';
import { unquoted } from './node-config.js';

const { isPlainObject } = z.core.util;

/** A node's `meta.driftline` as it is written, with that of each column under `columns`. Undefined where it has none. */
export function driftlineMetaOf(node: Resource): unknown {
  const columns = Object.entries(node.columns ?? {}).flatMap(([name, column]) => {
    const own = merged([Object(column.config).meta, column.meta]);
    return own === undefined ? [] : [[unquoted(name), own] as const];
  });
  const own = merged([node.source_meta, node.config?.meta, node.meta]);
  if (columns.length === 0) return own;
  if (own === undefined) return { columns: Object.fromEntries(columns) };
  if (!isPlainObject(own)) return own;
  return { ...own, columns: { ...Object(own.columns), ...Object.fromEntries(columns) } };
}

/** A later place wins, setting by setting, and lists of masks add up. What is no mapping stays, to be refused. */
function merged(metas: unknown[]): unknown {
  const given = metas.map((meta): unknown => Object(meta).driftline).filter((one) => one !== undefined && one !== null);
  const mappings = given.filter(isPlainObject);
  if (given.length === 0 || mappings.length < given.length) return given.find((one) => !isPlainObject(one));
  const masks = [...new Set(mappings.flatMap(({ mask }): unknown => mask ?? []))];
  const mask = masks.includes(true) || masks.includes(false) ? masks.includes(true) : masks;
  return Object.assign({}, ...mappings, masks.length > 0 && { mask });
}
