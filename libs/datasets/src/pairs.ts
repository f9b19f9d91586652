import { basename } from 'node:path';
import type { Config } from '#config';
import { tableNameOf } from '#diff';
import { DriftlineError, listed, suggestion, type Problem, type Root } from '#model';
import { isRemote, joinLocation, parentOf, statObject } from '#storage';
import { catalogReference, locateVersion, namesServer, withoutCredentials, type CatalogContext } from '#sources';
import { DATA_PACKAGE, readDataPackage } from './data-package.js';
import { databaseDataset, folderDataset, type Dataset, type DatasetTable } from './dataset.js';
import { environmentDatasets } from './environment-datasets.js';

/** A table to compare. In a dataset one side may be missing. */
export interface Pair {
  name: string;
  left: DatasetTable | undefined;
  right: DatasetTable | undefined;
}

export interface Pairing {
  dataset: boolean;
  left: Root;
  right: Root;
  pairs: Pair[];
  error: Problem | null;
}

export interface Selection extends CatalogContext {
  /** The two sides are folders of tables. A `datapackage.json`, a whole database or `table` implies it. */
  dataset?: boolean;
  table?: string[];
  rightTable?: string;
  /** The two sides are names of environments, which this config or the SQLMesh project beside it has. */
  environmentsOf?: Config;
}

/** Decides what the two sides are, and which table is compared with which. */
export async function pairTables(left: string, right: string, selection: Selection): Promise<Pairing> {
  const { environmentsOf: config } = selection;
  if (config) return pairDatasets(...(await environmentDatasets(config, left, right)), selection);
  const isAsked = Boolean(selection.dataset || selection.table || selection.rightTable);
  const databases = [await databaseDataset(selection, left, isAsked), await databaseDataset(selection, right, isAsked)];
  // A side that cannot be looked at says why when it is opened.
  const packaged = await Promise.all(
    [left, right].map(async (side) =>
      namesServer(side) ? undefined : statObject(joinLocation(side, DATA_PACKAGE)).catch(() => undefined),
    ),
  );
  if (!isAsked && ![...databases, ...packaged].some(Boolean)) {
    const [before, after] = [await loneTable(left), await loneTable(right)];
    const name = (await catalogReference(selection, right))?.parts.at(-1) ?? (await nameOfPath(right));
    const pairs = [{ name, left: before.table, right: after.table }];
    return { dataset: false, left: before.root, right: after.root, pairs, error: null };
  }
  const datasetOf = async (root: string): Promise<Dataset> =>
    (await databaseDataset(selection, root, true)) ?? folderDataset(root, selection);
  return pairDatasets(databases[0] ?? (await datasetOf(left)), databases[1] ?? (await datasetOf(right)), selection);
}

function pairDatasets(before: Dataset, after: Dataset, selection: Selection): Pairing {
  const pairs = selectPairs(before, after, selection);
  const hasCommon = selection.table !== undefined || pairs.some((pair) => pair.left && pair.right);
  return {
    dataset: true,
    left: before.root,
    right: after.root,
    pairs,
    error: hasCommon ? null : nothingInCommon(before, after),
  };
}

/** A file that is named on its own still has the key and the provenance of the package beside it. */
async function loneTable(reference: string): Promise<{ root: Root; table: DatasetTable }> {
  // In an object store, the right to read a table is often not the right to read beside it.
  const beside = isRemote(reference) ? null : await readDataPackage(parentOf(reference));
  const resource = beside?.resources.find(({ path }) => path === basename(reference));
  const root = { uri: withoutCredentials(reference), provenance: beside && resource ? beside.provenance : null };
  return { root, table: { reference, key: resource?.key } };
}

function selectPairs(left: Dataset, right: Dataset, { table, rightTable }: Selection): Pair[] {
  const all = [...new Set([...left.tables.keys(), ...right.tables.keys()])].sort();
  if (rightTable !== undefined && table?.length !== 1) {
    throw new DriftlineError(
      'invalid_option',
      '--right-table is the name of one table on the right. Name that one with --table.',
    );
  }
  return [...new Set(table ?? all)].map((name) => {
    const pair = { name, left: left.tables.get(name), right: right.tables.get(rightTable ?? name) };
    if (rightTable !== undefined && !pair.left) throw unknownTable(name, [left]);
    if (rightTable !== undefined && !pair.right) throw unknownTable(rightTable, [right]);
    if (!pair.left && !pair.right) throw unknownTable(name, [left, right]);
    return pair;
  });
}

function unknownTable(name: string, datasets: Dataset[]): DriftlineError {
  const names = [...new Set(datasets.flatMap(({ tables }) => [...tables.keys()]))];
  const roots = datasets.map(({ root }) => root.uri).join(' or ');
  return new DriftlineError('table_not_found', `There is no table "${name}" in ${roots}.${suggestion(name, names)}`);
}

function nothingInCommon(...datasets: Dataset[]): Problem {
  const holdings = datasets.map(({ root, tables }) => `${root.uri} has ${listed([...tables.keys()]) || 'none'}`);
  return {
    code: 'no_common_tables',
    message: `The two sides have no table in common: ${holdings.join('; ')}. Check the two paths.`,
  };
}

/** The config's settings for `orders` hold for `orders@audit` too, and only the disk tells a branch from a name with an `@`. */
async function nameOfPath(reference: string): Promise<string> {
  const located = namesServer(reference) ? undefined : await locateVersion(reference).catch(() => undefined);
  return tableNameOf(located?.choice ? located.uri : reference);
}
