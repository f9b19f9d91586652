import { resolve } from 'node:path';
import { CATALOG_ROOT, hasNameInAnyCase, type NodeConfig, type PipelineConfig, type RuleLevel } from '#model';
import { namesCatalog } from './catalogs.js';
import type { Config } from './config.js';

export function pipelineConfigOf(config: Config, pipeline: string): PipelineConfig | undefined {
  return Object.hasOwn(config.pipelines, pipeline) ? config.pipelines[pipeline] : undefined;
}

export function nodeConfigOf(config: Config, pipeline: string, node: string): NodeConfig {
  const nodes = pipelineConfigOf(config, pipeline)?.nodes ?? {};
  const own = Object.hasOwn(nodes, node) ? nodes[node]! : {};
  return own.unmask ? { ...own, unmask: own.unmask.filter((name) => mayLift(config, pipeline, name)) } : own;
}

/**
 * An included file's `unmask` lifts no mask that another file or a run has set. Trying to is no error, or one team's
 * `unmask` would have another's new mask refused.
 */
export function mayLift(
  { pipelines, includedIn, declaredMasks = [] }: Config,
  pipeline: string,
  mask: string,
): boolean {
  const file = includedIn.get(pipeline);
  if (file === undefined) return true;
  const others = Object.entries(pipelines).filter(([name]) => includedIn.get(name) !== file);
  const theirs = others.flatMap(([, { nodes }]) => Object.values(nodes).flatMap((node) => node.mask ?? []));
  return !hasNameInAnyCase([...theirs, ...declaredMasks], mask);
}

/** The levels of rules that hold for a node, the most general first. */
export function ruleLevelsOf(config: Config, pipeline: string, node: string): RuleLevel[] {
  const own = nodeConfigOf(config, pipeline, node);
  const { columns = {}, measures = {} } = own;
  const nodePath = `pipelines.${pipeline}.nodes.${node}`;
  return [
    { path: 'rules', rules: rulesOf(config) },
    { path: `pipelines.${pipeline}.rules`, rules: rulesOf(pipelineConfigOf(config, pipeline) ?? {}) },
    { path: `${nodePath}.rules`, rules: rulesOf(own) },
    ...Object.entries(measures).map(([name, setting]) => ({
      path: nodePath,
      rules: { [`measures.${name}`]: setting },
    })),
    ...Object.entries(columns).map(([column, level]) => ({
      path: `${nodePath}.columns.${column}.rules`,
      rules: rulesOf(level),
      column,
    })),
  ];
}

function rulesOf({ rules, sensitivity }: Pick<NodeConfig, 'rules' | 'sensitivity'>): RuleLevel['rules'] {
  return { ...(sensitivity && { sensitivity }), ...rules };
}

/** Folders and patterns of catalogs' tables. By default they are the config's own folder and all its catalogs. */
export function rootsOf(config: Config): string[] {
  const { folder, catalogs = {}, roots = ['.', ...Object.keys(catalogs).map((name) => `${name}.**`)] } = config;
  return roots.map((root) => {
    if (namesCatalog(config, root)) return CATALOG_ROOT + root;
    return root.includes('://') ? root : resolve(folder, root);
  });
}

/** Where the tables that the config gives a pipeline must lie. Null is anywhere: only an included file is held to `roots`. */
export function configuredRootsOf(config: Config, pipeline: string): string[] | null {
  return config.roots && config.includedIn.has(pipeline) ? rootsOf(config) : null;
}
