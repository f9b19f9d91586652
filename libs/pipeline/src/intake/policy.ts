import { basename, join } from 'node:path';
import { loadConfig, pipelineConfigOf, type Config } from '#config';
import type { Db, Scope } from '#history';
import { DriftlineError, type Retention } from '#model';
import type { Context } from '../context.js';

/** What a config says that a pipeline must keep. */
export interface Policy extends Pick<Retention, 'rows' | 'history'> {
  /** The config's absolute path. Null where every setting has its default. */
  file: string | null;
  namesPipeline: boolean;
  pinned: string | null;
}

/** Keeps the policy with the runs, for a pruning that has another config or none. A check with none erases nothing. */
export async function recordPolicy(db: Db, config: Config, { pipeline, environment }: Scope): Promise<void> {
  const insert = db
    .createQueryBuilder()
    .insert()
    .into('retention_policies', ['pipeline', 'environment', 'policy'])
    .values({ pipeline, environment, policy: JSON.stringify(policyIn(config, pipeline)) });
  await (config.file === null ? insert.orIgnore() : insert.orUpdate(['policy'], ['pipeline', 'environment'])).execute();
}

/**
 * The policy of the pipeline's own config: the one at hand if it names the pipeline, else the one that last checked it,
 * as it is now or, failing that, as it was. Undefined where there is no config at hand and none was recorded.
 */
export async function policyOf({ history, config }: Context, scope: Scope): Promise<Policy | undefined> {
  const atHand = policyIn(config, scope.pipeline);
  if (atHand.namesPipeline) return atHand;
  const recorded = await history.read((db) => recordedPolicy(db, scope));
  if (!recorded?.file) return config.file === null ? recorded : atHand;
  try {
    const current = recorded.file === atHand.file ? atHand : policyIn(await loadConfig(recorded.file), scope.pipeline);
    // On another machine, the same path may hold another project's config.
    return recorded.namesPipeline && !current.namesPipeline ? recorded : current;
  } catch (error) {
    if (!(error instanceof DriftlineError)) throw error;
    return recorded;
  }
}

function policyIn(config: Config, pipeline: string): Policy {
  const { file, folder, retention } = config;
  return {
    file: file && join(folder, basename(file)),
    namesPipeline: pipelineConfigOf(config, pipeline) !== undefined,
    pinned: pipelineConfigOf(config, pipeline)?.baseline ?? null,
    rows: retention.rows,
    history: retention.history,
  };
}

async function recordedPolicy(db: Db, { pipeline, environment }: Scope): Promise<Policy | undefined> {
  const row = await db
    .createQueryBuilder()
    .select('policy')
    .from('retention_policies', 'policies')
    .where('pipeline = :pipeline and environment = :environment', { pipeline, environment })
    .getRawOne<{ policy: string }>();
  return row && (JSON.parse(row.policy) as Policy);
}
