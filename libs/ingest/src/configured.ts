import { pipelineConfigOf, type Config } from '#config';
import { DriftlineError, suggestion } from '#model';
import type { DescribedRun } from './described-run.js';

/**
 * A run of a pipeline as the config lists it, in which every node succeeded. Its patterns are listed when it is taken
 * in. With one pipeline, no name is needed.
 */
export function configuredRun(config: Config, name?: string): DescribedRun {
  const pipeline = name ?? onlyPipeline(config);
  const { nodes: configured, tables } = pipelineConfigOf(config, pipeline) ?? {};
  if (configured === undefined) throw unknownPipeline(config, pipeline);
  const invalid = (path: string[], message: string): DriftlineError =>
    new DriftlineError('invalid_config', `${config.placeOf(['pipelines', pipeline, ...path])}: ${message}`);

  const names = Object.keys(configured);
  const nodes = Object.entries(configured).map(([node, { dependsOn = [], sql, config: settings }]) => {
    // `PIPELINE/NODE` is looked up in the history, which other configs may share.
    const stranger = dependsOn.find((input) => !Object.hasOwn(configured, input) && !input.includes('/'));
    if (stranger !== undefined && !tables) {
      const message = `${node} depends on "${stranger}", which is no node of ${pipeline}.`;
      throw invalid(['nodes', node, 'dependsOn'], message + suggestion(stranger, names));
    }
    return { name: node, status: 'success' as const, sql, config: settings };
  });
  if (tables?.every((pattern) => pattern.startsWith('!')))
    throw invalid(['tables'], '"tables" has no pattern that finds any. Add one such as "lake/gold/*".');
  if (!tables && Object.values(configured).every(({ table }) => table === undefined)) {
    const advice = 'Add one under "nodes" or a pattern under "tables", or describe the run with --run.';
    throw invalid([], `${pipeline} has no node with a table. ${advice}`);
  }
  return { run: { pipeline, nodes }, baseFolder: config.folder, isConfigured: true };
}

function onlyPipeline(config: Config): string {
  const [only, ...others] = Object.keys(config.pipelines);
  if (only === undefined) throw noPipelines(config);
  if (others.length === 0) return only;
  const message = `${config.file} has several pipelines. Name one of: ${[only, ...others].join(', ')}.`;
  throw new DriftlineError('unknown_pipeline', message);
}

function unknownPipeline(config: Config, pipeline: string): DriftlineError {
  const names = Object.keys(config.pipelines);
  if (names.length === 0) return noPipelines(config);
  return new DriftlineError(
    'unknown_pipeline',
    `${config.file} has no pipeline "${pipeline}".${suggestion(pipeline, names)}`,
  );
}

function noPipelines({ file, folder }: Config): DriftlineError {
  const cause = file === null ? `There is no driftline.yaml in ${folder}` : `${file} has no pipelines`;
  const advice =
    'List the tables there under "pipelines", name a config with --config, or name an Odibi, dbt or OpenLineage run with --run.';
  return new DriftlineError('unknown_pipeline', `${cause}. ${advice}`);
}
