import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import { configuredRootsOf, locate, maskTerms, nodeConfigOf, pipelineConfigOf, type Config } from '#config';
import { findRun, nodesOf, type Db, type RunRecord, type UnpinnedNode, type Unsaved } from '#history';
import type { DescribedRun } from '#ingest';
import { declarationsOf, declaredBy, DEFAULT_ENVIRONMENT, TableSettings, type Run, type RunNode } from '#model';
import { tableOfRelation, withoutCredentials } from '#sources';
import { withoutSecrets } from './secrets.js';
import { settingsOf } from './node-settings.js';

/** A run that has been taken in and is not in the history yet. */
export interface PlannedRun {
  run: Unsaved<RunRecord>;
  nodes: PlannedNode[];
}

export interface PlannedNode extends UnpinnedNode {
  /** Where the node's table path starts, if it is relative. */
  baseFolder: string;
  /** The node's table with its password, which is never stored. */
  reference: string | undefined;
  /** Whether the pipeline is looked at for new data, so that its pins must tell when there is some. */
  scheduled: boolean;
}

/** Joins a run's description with the config. The description says what ran; the config says how to compare it. */
export function planRun(
  description: DescribedRun,
  config: Config,
  now: Date,
  earlier: readonly RunNode[] = [],
): PlannedRun {
  const { run, superseded } = description;
  const { pipeline, environment = DEFAULT_ENVIRONMENT } = run;
  const startedAt = (run.startedAt === undefined ? now : new Date(run.startedAt)).toISOString();
  const fingerprint = createHash('sha256')
    .update(stringify({ ...run, environment, nodes: run.nodes.map(identifying) })!)
    .digest('hex');
  // With a start time, the same description gets the same id, and so is one run.
  const suffix = run.startedAt === undefined ? randomBytes(3).toString('hex') : fingerprint.slice(0, 6);
  const id = run.id ?? `${startedAt.slice(0, 19).replaceAll(/[-:]/g, '').replace('T', '-')}-${suffix}`;

  const described = new Set(run.nodes.map(({ name }) => name));
  const configuredNodes = Object.entries(pipelineConfigOf(config, pipeline)?.nodes ?? {});
  const absent = new Map<string, RunNode>([
    ...configuredNodes.flatMap(([name, { table }]) =>
      table === undefined ? [] : [[name, { name, status: 'skipped' }] as const],
    ),
    ...earlier
      .filter(({ watch }) => run.partial || watch?.pattern)
      .map(
        ({ name, dependsOn, table, relation, watch }) =>
          [name, { name, status: 'skipped', dependsOn, table, relation, watch }] as const,
      ),
  ]);
  const notRun = [...absent.values()].filter(({ name }) => !described.has(name));

  const nodes = [...run.nodes, ...notRun].map((node, position): PlannedNode => {
    const configured = nodeConfigOf(config, pipeline, node.name);
    const listing = description.listings?.get(node.name);
    const { mistake } = declaredBy(node);
    const { dependsOn = configured.dependsOn, owner = configured.owner ?? pipelineConfigOf(config, pipeline)?.owner } =
      node;
    const { table: named, baseFolder, roots } = tableOf(node, configured.table ?? listing?.table, description, config);
    const isGone = (superseded || node.overwritten) && node.version === undefined;
    const [table, relation] = isGone ? [undefined, node.relation ?? named] : [named, node.relation];
    return {
      uuid: randomUUID(),
      pipeline,
      environment,
      runId: id,
      startedAt,
      name: node.name,
      position,
      standing: 'none',
      node: withoutSecrets({
        ...node,
        table: table && withoutCredentials(table),
        relation,
        dependsOn,
        owner,
        ...(listing && { watch: listing.watch }),
      }),
      settings: TableSettings.strip().parse(settingsOf(config, { pipeline, name: node.name, node })),
      pin: null,
      snapshot: null,
      // The mistake may be in a mask, so the table is not read.
      error: mistake === undefined ? (listing?.error ?? null) : { code: 'invalid_settings', message: mistake },
      roots,
      change: null,
      outcome: null,
      lineage: null,
      proof: null,
      renames: null,
      carries: null,
      baseFolder,
      reference: table,
      scheduled: pipelineConfigOf(config, pipeline)?.schedule !== undefined,
    };
  });
  const verdict = { status: 'pending', failing: false, baselineId: null, summary: '', findings: 0 } as const;
  const identity = { pipeline, environment, id, fingerprint, backfilled: false, gitCommit: run.commit ?? null };
  const times = { startedAt, recordedAt: now.toISOString(), concludedAt: null, acceptedAt: null };
  return {
    run: { ...identity, ...times, ...verdict, sources: [], masks: maskTerms(config).toSorted() },
    nodes,
  };
}

/** What tells one run from another. The rest only explains it, and depends on how well its artefacts were read. */
function identifying(node: RunNode): RunNode {
  const explaining = { executedSql: undefined, dialect: undefined, lineage: undefined, exposures: undefined };
  return { ...withoutSecrets(node), ...explaining, ...declarationsOf({}), keyFrom: undefined };
}

/** A mapping wins over the table that the run names, and the node's config, the project's connection or else a catalog fills in one that it does not. */
function tableOf(
  node: RunNode,
  configured: string | undefined,
  described: DescribedRun,
  config: Config,
): Pick<PlannedNode, 'baseFolder' | 'roots'> & { table: string | undefined } {
  const { pipeline } = described.run;
  const roots = described.roots ?? null;
  const [mapped] = [node.relation, node.table].flatMap((name) => (name && locate(config, name, pipeline)?.table) || []);
  // What a `*` matched is the sender's text, so a mapped table stays within the roots.
  if (mapped !== undefined) return { table: mapped, baseFolder: config.folder, roots };
  if (node.table !== undefined) return { table: node.table, baseFolder: described.baseFolder, roots };
  const table = configured ?? described.references?.get(node.name);
  const inCatalog = table === undefined && node.relation && tableOfRelation(config, node.relation);
  if (inCatalog) return { table: inCatalog, baseFolder: config.folder, roots };
  return { table, baseFolder: config.folder, roots: configuredRootsOf(config, pipeline) };
}

/** The nodes of the latest run, which a partial one has not removed. */
export async function nodesBefore(
  db: Db,
  { pipeline, environment = DEFAULT_ENVIRONMENT, partial }: Run,
): Promise<RunNode[]> {
  const latest = partial ? await findRun(db, { pipeline, environment }, 'latest') : null;
  return (latest ? await nodesOf(db, latest) : []).map(({ node, uuid }) =>
    node.watch && node.status === 'success' ? { ...node, watch: { ...node.watch, restsOn: uuid } } : node,
  );
}
