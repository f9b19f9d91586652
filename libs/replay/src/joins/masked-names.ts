import { walk, type Tree } from './syntax-tree.js';

/**
 * Tells whether a name in a query may stand for a masked value: it is masked itself, or is given to something that
 * reads such a name. Where columns can get new names in any other way, as by their places in a `UNION`, every name may.
 */
export function maskedNames(query: Tree, masked: readonly string[]): (name: string) => boolean {
  if (masked.length === 0) return () => false;
  const parts = [...walk(query)].map(([part]) => part);
  const names = new Set(masked.map(fold));
  // A table's name, as a value, is its whole row.
  const tables = new Set(parts.flatMap((part) => (part.class ? [] : [part.alias, part.table_name].map(fold))));
  const isMasked = ({ class: kind, column_names: path }: Tree): boolean =>
    path ? path.some((one) => names.has(fold(one))) || tables.has(fold(path.at(-1))) : kind === 'STAR';
  const readsMasked = (tree: Tree): boolean => [...walk(tree)].some(([part]) => isMasked(part));

  for (let known = 0; known < names.size;) {
    known = names.size;
    for (const part of parts) if (part.class && part.alias && readsMasked(part)) names.add(fold(part.alias));
  }
  const spreads = (item: Tree): boolean =>
    item.class === 'STAR'
      ? Boolean(item.expr) || names.has(fold(item.relation_name))
      : !item.column_names && (!item.alias || item.function_name === 'unnest') && readsMasked(item);
  const renames = (part: Tree): boolean =>
    ['SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'PIVOT', 'TABLE_FUNCTION', 'POSITIONAL_REFERENCE'].includes(
      part.type ?? '',
    ) ||
    [part.column_name_alias, part.rename_list, part.replace_list].some((list) => list?.length) ||
    (part.cte_map?.map ?? []).some(({ value }) => value.aliases.length > 0) ||
    (part.select_list ?? []).some(spreads);
  return parts.some(renames) ? () => true : (name) => names.has(fold(name));
}

const fold = (name = ''): string => name.toLowerCase();
