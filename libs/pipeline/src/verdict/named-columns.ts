import { nodeConfigOf, type Config } from '#config';
import { stateOf, type UnsavedNode } from '#history';
import { declaredBy, suggestion, type NodeState, type TableDiff, type TableSettings } from '#model';
import type { CheckedNode } from './compared.js';
import { settingsOf } from '../intake/node-settings.js';

const columnsOf = ({ profile }: NodeState): string[] => profile?.columns.map(({ name }) => name) ?? [];

/** The columns that the table is known to have had, and lacks. Each run hands them on, so they outlast pruning. */
export function lostColumnsOf({ record, before, past }: CheckedNode): string[] {
  const own = stateOf(record);
  const states = [own, before && stateOf(before), past?.preceding, ...(past?.states ?? [])];
  const known = states.flatMap((state) => (state ? [...columnsOf(state), ...(state.outcome?.lostColumns ?? [])] : []));
  const present = new Set(columnsOf(own));
  return [...new Set(known)].filter((name) => !present.has(name));
}

/** A node's settings without the columns that its table lost before these two runs. Those are no typos. */
export function withoutLostColumns(before: UnsavedNode, after: UnsavedNode): TableSettings {
  const present = columnsOf(stateOf(after));
  const lost = (before.outcome?.lostColumns ?? []).filter((name) => !present.includes(name));
  const stays = (name: string): boolean => !lost.includes(name);
  const { settings } = after;
  const { key = [], exclude, mask, tolerance } = settings;
  return {
    ...settings,
    ...(!key.every(stays) && { key: undefined, mode: undefined }),
    exclude: exclude?.filter(stays),
    mask: mask?.filter((name) => !lost.some((column) => column.toLowerCase() === name.toLowerCase())),
    tolerance: tolerance && Object.fromEntries(Object.entries(tolerance).filter(([name]) => stays(name))),
  };
}

/** Rules on a column that the table has never had would pass forever, so they are the table's error. */
export function withUnknownColumns(
  config: Config,
  { record }: CheckedNode,
  table: TableDiff,
  lostColumns: readonly string[],
): TableDiff {
  const { pipeline, name: node } = record;
  const present = columnsOf(stateOf(record));
  // An empty file may have no columns at all, which says nothing of their spelling.
  if (present.length === 0) return table;
  const configured = nodeConfigOf(config, pipeline, node);
  const time = configured.time === undefined ? settingsOf(config, record).time : undefined;
  const named = [
    ...Object.keys(configured.columns ?? {}).map((name) => ({
      name,
      by: `${config.placeOf(['pipelines', pipeline, 'nodes', node, 'columns', name])}: "columns"`,
    })),
    ...declaredBy(record.node).levels.flatMap(({ column }) => (column ? { name: column, by: 'meta.driftline' } : [])),
    ...(time === undefined ? [] : [{ name: time, by: 'The node\'s "time"' }]),
  ];
  const mistakes = named
    .filter(({ name }) => !present.includes(name) && !lostColumns.includes(name))
    .map(
      ({ name, by }) => `${by} names "${name}", and ${node} has never had such a column.${suggestion(name, present)}`,
    );
  if (mistakes.length === 0) return table;
  const message = [...(table.error ? [table.error.message] : []), ...mistakes].join(' ');
  return { ...table, error: { code: table.error?.code ?? 'unknown_column', message } };
}
