import { createHash } from 'node:crypto';
import { locate, nodeConfigOf, type Config } from '#config';
import { DriftlineError, parseInput, Run } from '#model';
import { tableOfRelation } from '#sources';
import type { DescribedRun, ReadOptions } from '../described-run.js';
import { serverTables } from '../server-tables.js';
import { timeOf, type Artefacts, type Manifest } from './artefacts.js';
import { describeNodes, relationOf } from './describe-nodes.js';
import { readDuckdbProfile } from './duckdb-profile.js';
import { duckdbTables } from './duckdb-tables.js';
import { postgresTables } from './postgres-profile.js';
import { readArtefacts } from './read-artefacts.js';

/** The last invocation of dbt, from its project folder, its target folder, or the manifest or results in that. */
export async function readDbtRuns(
  path: string,
  config: Config,
  options: ReadOptions = {},
): Promise<DescribedRun[] | undefined> {
  const artefacts = await readArtefacts(path);
  if (artefacts === undefined) return undefined;
  const { folder, manifest } = artefacts;
  const pipeline = projectNameOf(manifest);
  if (pipeline === undefined) {
    throw new DriftlineError('invalid_run', `The dbt manifest in ${folder} has no nodes. Add a model and run dbt.`);
  }

  const profile = await readDuckdbProfile(artefacts, pipeline, options.project);
  const isMapped = (name: string, relation: string | undefined): boolean =>
    Boolean(nodeConfigOf(config, pipeline, name).table ?? (relation && locate(config, relation, pipeline)?.table));
  // A config that maps some of the tables has also chosen which to leave out.
  const hasMapping = Object.values({ ...manifest.nodes, ...manifest.sources }).some((node) =>
    isMapped(node.unique_id, relationOf(node)),
  );
  const reached =
    hasMapping || options.purpose === 'server' ? undefined : await postgresTables(artefacts, pipeline, options.project);
  const server: Pick<DescribedRun, 'references' | 'notes'> | undefined =
    reached && 'reason' in reached
      ? { notes: [`The rows of ${pipeline}'s tables are not read. ${reached.reason}`] }
      : reached && serverTables(reached.tables, { ...options, config, pipeline });
  const nodes = describeNodes(artefacts, {
    ...(profile ? duckdbTables(manifest, profile) : { tableOf: () => undefined, isSessionView: () => false }),
    isConfigured: (name, relation) =>
      server?.references?.has(name) ||
      isMapped(name, relation) ||
      Boolean(relation && tableOfRelation(config, relation)),
  });
  const id = manifest.metadata.invocation_id;
  const run = parseInput(
    Run,
    { pipeline, id, startedAt: startOf(artefacts), commit: commitOf(artefacts), nodes },
    ({ message }) => new DriftlineError('invalid_run', `The dbt manifest in ${folder} cannot be checked: ${message}`),
  );
  return [{ run, baseFolder: folder, ...server }];
}

/** Old manifests have no name, only its MD5 as `project_id`. Installed packages have nodes too. */
function projectNameOf({ metadata, nodes }: Manifest): string | undefined {
  const packages = [...new Set(Object.keys(nodes).flatMap((id) => id.split('.')[1] ?? []))];
  const isRoot = (name: string): boolean => createHash('md5').update(name).digest('hex') === metadata.project_id;
  return metadata.project_name ?? packages.find(isRoot) ?? packages[0];
}

function startOf({ results }: Artefacts): string | undefined {
  const endMs = timeOf(results?.metadata.generated_at);
  return endMs === undefined ? undefined : new Date(endMs - (results?.elapsed_time ?? 0) * 1000).toJSON();
}

/** dbt copies each `DBT_ENV_CUSTOM_ENV_*` variable into `env`. */
function commitOf({ manifest, results }: Artefacts): string | undefined {
  return Object.entries({ ...manifest.metadata.env, ...results?.metadata.env })
    .filter(([name]) => /(?:^|_)(?:sha|commit(?:_hash|_id)?)$/i.test(name))
    .map(([, value]) => value)
    .find((value): value is string => typeof value === 'string' && /^[\da-f]{7,64}$/i.test(value));
}
