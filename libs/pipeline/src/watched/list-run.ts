import { createHash } from 'node:crypto';
import { configuredRootsOf, pipelineConfigOf, type Config } from '#config';
import { matchTables, type Match, type MatchedTable } from '#datasets';
import { findRun, nodesOf, type NodeRecord, type RunRecord } from '#history';
import type { DescribedRun, Listing } from '#ingest';
import { DEFAULT_ENVIRONMENT, DriftlineError, groupBy, MAX_NODES, Name, sidesOfCheck, suggestion } from '#model';
import type { PipelineConfig, RunNode } from '#model';
import { namesServer, withoutCredentials } from '#sources';
import { isRemote, resolveLocation, withinRoots } from '#storage';
import type { Context } from '../context.js';
import { groupsOf } from './groups.js';
import { asLastSeen, isPatternNode } from './resting.js';

export interface ListedRun {
  described: DescribedRun;
  latest: RunRecord | null;
  /** The latest run's nodes, each as it was last looked at. */
  seen: Map<string, NodeRecord>;
}

/** A node that the config's `nodes` do not give a table. `isUnlisted` is one that a failed listing may still have. */
type Found = Pick<Listing, 'table' | 'error'> & { pattern?: string; isUnlisted?: boolean };

/**
 * Completes a run of the config with the tables that its patterns match now, and says which nodes are checked together.
 * A pattern that cannot be listed is a node with an error, and its tables rest. Any other run stays as it is.
 * A tick is always told of the latest run, as it starts again until that is the one that it saw.
 */
export async function listRun(
  { history, config, signal }: Context,
  given: DescribedRun,
  isTick = false,
): Promise<ListedRun> {
  const { pipeline, environment = DEFAULT_ENVIRONMENT } = given.run;
  const configured = given.isConfigured ? pipelineConfigOf(config, pipeline) : undefined;
  if (!configured || !(configured.tables ?? configured.schedule ?? isTick))
    return { described: given, latest: null, seen: new Map() };
  const latest = await history.read((db) => findRun(db, { pipeline, environment }, 'latest'));
  const records = latest ? await history.read(async (db) => asLastSeen(db, await nodesOf(db, latest))) : [];
  const seen = new Map(records.flatMap((one) => (one.node.status === 'skipped' ? [] : [[one.name, one] as const])));

  const earlier = new Map<string, RunNode>();
  for (const { node } of seen.values())
    if (node.watch?.pattern && node.table && !isPatternNode(node))
      earlier.set(resolveLocation(config.folder, node.table), node);
  const limit = (given.maxNodes ?? MAX_NODES) - Object.values(configured.nodes).filter(({ table }) => table).length;
  const options = { folder: config.folder, catalogs: config.catalogs, known: new Set(earlier.keys()), limit, signal };
  const matches = await withinRoots(configuredRootsOf(config, pipeline), () =>
    matchTables(configured.tables ?? [], options),
  );
  const found = configured.tables ? foundNodes(config, configured, matches, earlier) : new Map<string, Found>();

  const described = new Map(given.run.nodes.map((node) => [node.name, node]));
  for (const [name, { isUnlisted }] of found)
    described.set(name, { ...described.get(name), name, status: isUnlisted ? 'skipped' : 'success' });
  const groups = groupsOf([...described.keys()], configured);
  const tables = Object.entries(configured.nodes).filter(([, { table }]) => table !== undefined);
  if (!configured.tables && new Set(tables.map(([name]) => groups.get(name)?.group)).size < 2)
    return { described: given, latest, seen };
  const listings = [...groups].map(([name, group]): [string, Listing] => {
    const { table, error, pattern, isUnlisted } = found.get(name) ?? {};
    return [
      name,
      { table, error, watch: { ...group, pattern, restsOn: isUnlisted ? seen.get(name)?.uuid : undefined } },
    ];
  });
  const run = { ...given.run, nodes: [...described.values()] };
  return { described: { ...given, run, listings: new Map(listings) }, latest, seen };
}

/** Throws where a pattern has too many tables, for a caller to whom somebody is listening. */
export function requireRoom({ listings }: DescribedRun): void {
  for (const { error } of listings?.values() ?? [])
    if (error?.code === 'too_many_nodes') throw new DriftlineError(error.code, error.message);
}

function foundNodes(
  config: Config,
  configured: PipelineConfig,
  matches: readonly Match[],
  earlier: ReadonlyMap<string, RunNode>,
): Map<string, Found> {
  const found = new Map<string, Found>();
  const typed = new Set(Object.values(configured.nodes).flatMap(({ table }) => locationsOf(config, table)));
  const tables = matches
    .flatMap(({ pattern, tables: own }) => own.map((table) => ({ ...table, pattern: labelOf(pattern) })))
    .filter(({ location }) => !typed.has(location));
  const failed = matches.filter(({ problem }) => problem);
  for (const { pattern, problem } of failed) found.set(labelOf(pattern), { pattern: labelOf(pattern), error: problem });
  if (failed.length > 0) {
    const sound = new Set(matches.filter(({ problem }) => !problem).map(({ pattern }) => labelOf(pattern)));
    const listed = new Set([...typed, ...tables.map(({ location }) => location)]);
    for (const [location, { name, table, watch }] of earlier)
      if (!listed.has(location) && !sound.has(watch?.pattern ?? ''))
        found.set(name, { table, pattern: watch?.pattern, isUnlisted: true });
  }
  const nameOf = namer(configured, tables, earlier, new Set(found.keys()));
  for (const table of tables) found.set(nameOf(table), { table: table.reference, pattern: table.pattern });

  const names = [...found.keys()];
  for (const name of namesAwaited(configured).filter((one) => !found.has(one))) {
    const message = `The config names the node "${name}", and no table that "tables" matches has that name.`;
    const error = { code: 'table_not_found', message: message + suggestion(name, names) };
    found.set(name, failed.length > 0 ? { isUnlisted: true } : { error });
  }
  return found;
}

/** Of tables with one short name, the one that had it keeps it. The others go by their paths, from then on. */
function namer(
  { nodes }: PipelineConfig,
  tables: readonly MatchedTable[],
  earlier: ReadonlyMap<string, RunNode>,
  reserved: ReadonlySet<string>,
): (table: MatchedTable) => string {
  const paths = new Set(tables.map(({ reference }) => reference));
  const wantsPath = ({ reference, location }: MatchedTable): boolean =>
    Object.hasOwn(nodes, reference) || earlier.get(location)?.name === fitName(reference);
  const rivals = groupBy(
    tables.filter((table) => !wantsPath(table)),
    ({ name }) => name,
  );
  return (table) => {
    const { name, reference, location } = table;
    const isTaken = reserved.has(name) || paths.has(name) || (Object.hasOwn(nodes, name) && nodes[name]?.table);
    const isOwn = rivals.get(name)?.length === 1 || earlier.get(location)?.name === fitName(name);
    const chosen = isOwn && !isTaken && !wantsPath(table) ? name : reference;
    const isTyped = Object.hasOwn(nodes, chosen) && nodes[chosen]?.table;
    return fitName(isTyped ? `./${chosen}` : chosen);
  };
}

/** The nodes that the config gives settings, readers or checks, and neither a table nor logic. */
function namesAwaited({ nodes, checks = {} }: PipelineConfig): string[] {
  const named = [
    ...Object.keys(nodes),
    // `PIPELINE/NODE` is another pipeline's.
    ...Object.values(nodes).flatMap(({ dependsOn = [] }) => dependsOn.filter((name) => !name.includes('/'))),
    ...Object.values(checks).flatMap((check) => sidesOfCheck(check).map(({ node }) => node)),
  ];
  return [...new Set(named)].filter((name) => {
    const { table, sql, config } = (Object.hasOwn(nodes, name) && nodes[name]) || {};
    return (table ?? sql ?? config) === undefined;
  });
}

/** A reference may end in a version, or in the options of a CSV file. One that is malformed is its node's error. */
function locationsOf({ folder }: Config, table: string | undefined): string[] {
  if (table === undefined || namesServer(table)) return [];
  try {
    return [table, table.replace(/[#@][^/]*$/, '')].map((reference) => resolveLocation(folder, reference));
  } catch (error) {
    if (error instanceof DriftlineError) return [];
    throw error;
  }
}

const labelOf = (pattern: string): string =>
  fitName(isRemote(pattern) ? withoutCredentials(pattern).replace(/\?.*/s, '') : pattern);

/** A path may be longer than a name, or hold what none may. */
function fitName(text: string): string {
  if (Name.safeParse(text).success) return text;
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 8);
  return `${text.slice(-150).replaceAll(/\p{C}/gu, '?')}~${hash}`;
}
