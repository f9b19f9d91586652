import { defaultConfig, type Config } from '#config';
import { tablesRead } from '#logic';
import { DriftlineError, parseInput, Run, type RunNode } from '#model';
import { sqlmeshEnvironments, sqlmeshProject } from '#sources';
import type { ReachedTable, SqlmeshEnvironment, SqlmeshModel } from '#sources';
import type { DescribedRun, ReadOptions } from '../described-run.js';
import { serverTables } from '../server-tables.js';
import { describeModel } from './describe-model.js';

/** An environment as it stands, as a run in which every model succeeded. Undefined where `folder` is no SQLMesh project. */
export async function readSqlmeshRun(
  folder: string,
  name = 'prod',
  { config = defaultConfig(), ...options }: ReadOptions & { config?: Config } = {},
): Promise<DescribedRun | undefined> {
  const project = await sqlmeshProject(folder);
  const [environment] = project ? await sqlmeshEnvironments(project, [name]) : [];
  if (!project || !environment) return undefined;
  if (!environment.isFinished) {
    const message = `The last plan of the SQLMesh environment "${name}" has not finished, so its views may not show its models.`;
    throw new DriftlineError('invalid_run', `${message} Wait for it, or mend it and plan again.`);
  }
  const pipeline = options.pipeline ?? project.name;
  const nodes = new Map<string, RunNode>();
  const inServer: [string, ReachedTable][] = [];
  const add = (node: RunNode, table: ReachedTable | undefined): void => {
    const isInServer = table?.bytes !== undefined;
    if (isInServer) inServer.push([node.name, table]);
    nodes.set(node.name, { ...node, table: isInServer ? undefined : table?.reference });
  };
  for (const model of environment.models.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const node = describeModel(model);
    const inputs = await undeclaredInputs(node, environment);
    for (const input of inputs.filter((one) => !nodes.has(one.name)))
      add({ name: input.name, status: 'success', dependsOn: [], relation: relationOf(input.path) }, input.table);
    const relation =
      model.definition.kind.name === 'EMBEDDED' ? undefined : relationOf(model.table ? model.path : model.view);
    add(
      { ...node, relation, dependsOn: [...new Set([...model.parents, ...inputs.map((one) => one.name)])].sort() },
      model.table,
    );
  }
  const run = parseInput(
    Run,
    { pipeline, nodes: [...nodes.values()] },
    ({ message }) =>
      new DriftlineError('invalid_run', `The SQLMesh environment "${name}" cannot be checked: ${message}`),
  );
  return { run, baseFolder: project.folder, ...serverTables(inServer, { ...options, config, pipeline }) };
}

/** SQLMesh lets a model read a table that no external model declares, and keeps no record of it. */
async function undeclaredInputs(
  { executedSql: sql, dialect }: RunNode,
  { models, tableAt }: SqlmeshEnvironment,
): Promise<Pick<SqlmeshModel, 'name' | 'path' | 'table'>[]> {
  const read = sql === undefined ? [] : ((await tablesRead({ sql, dialect, inputs: [] })) ?? []);
  return read
    .map(({ parts }) => tableAt(parts))
    .filter(({ name, table }) => table && !models.some((model) => model.name.toLowerCase() === name.toLowerCase()));
}

const relationOf = (path: string[]): string => path.map((part) => `"${part.replaceAll('"', '""')}"`).join('.');
