import { resolve } from 'node:path';
import { masksOf, nodeConfigOf, ruleLevelsOf, type Config } from '#config';
import { DriftlineError, hasNameInAnyCase, maskedColumns, suggestion } from '#model';
import type { DiffOptions, NodeConfig, Problem, RuleLevel } from '#model';
import { isNameOf, type Table } from '#sources';
import type { Pair } from './pairs.js';

export type Described = Pick<Table, 'pin' | 'columns'>;

export interface TableOptions {
  options: DiffOptions;
  levels: RuleLevel[];
  /** The node that has this table, and where the config has its settings. */
  node: NodeConfig;
  placeOf?: Config['placeOf'];
  warnings: Problem[];
}

/**
 * The options of one table. What the user gave wins over the config, which wins over the key that the dataset declares.
 * Masks add up. A pipeline's node gives only its key, its mask, its engine, and what the rules need.
 */
export function optionsOfTable(config: Config, pair: Pair, tables: Described[], given: DiffOptions): TableOptions {
  const has = hasColumn(tables);
  const judging = judgingOf(config, tables);
  const { node } = judging;
  const configured = new Map(Object.entries(config.diff.tables)).get(pair.name) ?? {};
  const named = [...(given.mask ?? []), ...(configured.mask ?? [])];
  const hidden = tables.flatMap(({ columns }) => maskedColumns([...named, ...masksOf(config, node)], columns));
  // A name that hides nothing is left for the diff to refuse.
  const mask = [...new Set([...hidden, ...named.filter((name) => !hasNameInAnyCase(hidden, name))])];
  const defined = Object.fromEntries(Object.entries(given).filter(([, option]) => option !== undefined));
  const options: DiffOptions = {
    key: node.key,
    engine: node.engine,
    timeLimit: node.timeLimit,
    ...configured,
    ...defined,
    mask,
  };
  const declared = [pair.right?.key, pair.left?.key].filter((key) => key !== undefined);
  const [latest] = declared;
  if (options.key !== undefined || !latest) return { options, ...judging, warnings: [] };

  // Between two releases of a dataset, a key's columns may come or go.
  const mapped = Object.entries(options.map ?? {}).flat();
  const isShared = (name: string): boolean =>
    mapped.includes(name) || tables.every(({ columns }) => columns.some((column) => column.name === name));
  const key = declared.find((columns) => columns.every(isShared));
  if (key || !latest.every(has)) return { options: { ...options, key: key ?? latest }, ...judging, warnings: [] };
  const message = `Only one side has all of the declared key (${latest.join(', ')}), so whole rows were compared.`;
  return { options, ...judging, warnings: [{ code: 'key_unavailable', message }] };
}

const hasColumn =
  (tables: Described[]) =>
  (name: string): boolean =>
    tables.some(({ columns }) => columns.some((column) => column.name === name));

/** In a dataset, an option that names a column holds for the tables that have it. */
export function withColumnsOf(options: DiffOptions, tables: Described[]): DiffOptions {
  const has = hasColumn(tables);
  const fit = <T>(record?: Record<string, T>): Record<string, T> | undefined =>
    record && Object.fromEntries(Object.entries(record).filter(([name]) => has(name)));
  const { exclude, mask, tolerance, map } = options;
  return {
    ...options,
    exclude: exclude?.filter(has),
    mask: mask && tables.flatMap(({ columns }) => maskedColumns(mask, columns)),
    tolerance: fit(tolerance),
    map: fit(map),
  };
}

/** The first column that an option names and `known` lacks, as an error. */
export function unknownColumnIn(options: DiffOptions, known: ReadonlySet<string>): DriftlineError | undefined {
  for (const option of ['exclude', 'mask', 'tolerance', 'map'] as const) {
    const given = options[option] ?? [];
    const stranger = (Array.isArray(given) ? given : Object.keys(given)).find((name) => !known.has(name));
    if (stranger === undefined) continue;
    return new DriftlineError(
      'unknown_column',
      `"${option}" names "${stranger}", which is no column of any table.${suggestion(stranger, [...known])}`,
    );
  }
  return undefined;
}

/** The rules of the pipeline's node that has one of the tables, or else the config's own. */
export function judgingOf(
  config: Config,
  tables: Pick<Table, 'pin'>[],
): Pick<TableOptions, 'node' | 'levels' | 'placeOf'> {
  for (const { pin } of tables.toReversed()) {
    for (const [pipeline, { nodes }] of Object.entries(config.pipelines)) {
      const found = Object.entries(nodes).find(
        ([, { table }]) => table && (isNameOf(pin, table) || [table, resolve(config.folder, table)].includes(pin.uri)),
      );
      if (!found) continue;
      const [name] = found;
      const placeOf: Config['placeOf'] = (path) => config.placeOf(['pipelines', pipeline, 'nodes', name, ...path]);
      return { node: nodeConfigOf(config, pipeline, name), levels: ruleLevelsOf(config, pipeline, name), placeOf };
    }
  }
  return { node: {}, levels: [{ path: 'rules', rules: config.rules ?? {} }] };
}
