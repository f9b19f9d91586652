import { resolve } from 'node:path';
import type { Config } from '#config';
import { readDbtDefinitions, readRuns, readSqlmeshRun, type Definition, type DescribedRun } from '#ingest';
import { describesLogic, DriftlineError, parseInput, Run, type RunDescription, type RunNode } from '#model';

/** Production and a branch. A side is a path to dbt's artefacts or a run description, or a description itself. */
export type Change =
  | { base: string | RunDescription; branch: string | RunDescription }
  | {
      environments: [base: string, branch: string];
      /** SQLMesh's folder. By default the working one. */ project?: string;
    };

export interface Side extends DescribedRun {
  /** By node, what the project says beyond the run. */
  definitions: ReadonlyMap<string, Definition>;
}

export async function readSides(change: Change, config: Config): Promise<[base: Side, branch: Side]> {
  if ('environments' in change) {
    const { environments, project = '.' } = change;
    if (environments[0] === environments[1]) throw sameSides(environments[0]);
    return [
      await environmentOf(project, environments[0], config),
      await environmentOf(project, environments[1], config),
    ];
  }
  const project = typeof change.branch === 'string' ? change.branch : undefined;
  const [base, branch] = [await sideOf(change.base, config, project), await sideOf(change.branch, config)];
  const isOnePath = typeof change.base === 'string' && change.base === change.branch;
  if (isOnePath || (base.definitions.size > 0 && base.baseFolder === branch.baseFolder)) {
    throw sameSides(isOnePath && project !== undefined ? project : base.baseFolder);
  }
  // The config knows the pipeline by one name.
  return [{ ...base, run: { ...base.run, pipeline: branch.run.pipeline } }, branch];
}

/** The profile of `project` serves for artefacts that lie outside it. */
async function sideOf(given: string | RunDescription, config: Config, project?: string): Promise<Side> {
  if (typeof given !== 'string') {
    const run = parseInput(Run, given, ({ message }) => new DriftlineError('invalid_run', `In the run, ${message}`));
    return { run, baseFolder: process.cwd(), definitions: new Map() };
  }
  const runs = await readRuns(given, config, { project });
  const last = runs.at(-1);
  if (!last || runs.some(({ run }) => run.pipeline !== last.run.pipeline)) {
    throw new DriftlineError('invalid_run', `${given} holds runs of several pipelines. Name the file of one.`);
  }
  return { ...last, definitions: await readDbtDefinitions(given) };
}

async function environmentOf(project: string, environment: string, config: Config): Promise<Side> {
  const described = await readSqlmeshRun(project, environment, { config });
  if (described) {
    // Environments share their external tables, so an input with a table of its own is a seed that was edited.
    const inputs = described.run.nodes
      .filter(isInput)
      .map(({ name, relation }): [string, Definition] => [
        name,
        { checksum: relation, macros: new Map(), usesVariables: false, readsTarget: false },
      ]);
    return { ...described, definitions: new Map(inputs) };
  }
  const advice = "Run this in the project's folder, or name that folder after the environments.";
  throw new DriftlineError('invalid_run', `${resolve(project)} holds no SQLMesh project. ${advice}`);
}

const sameSides = (name: string): DriftlineError =>
  new DriftlineError('invalid_option', `Both sides are ${name}. Name production's first, and then the branch's.`);

/** A table that the pipeline reads and does not make. */
export const isInput = (node: RunNode): boolean => !hasLogic(node) && !node.dependsOn?.length;

export const hasLogic = (node: RunNode): boolean => describesLogic(node) || node.executedSql !== undefined;
