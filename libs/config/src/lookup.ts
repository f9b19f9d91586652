import { resolve } from 'node:path';
import type { NodeConfig, PipelineConfig, RuleLevel } from '#model';
import type { Config } from './config.js';

export function pipelineConfigOf(config: Config, pipeline: string): PipelineConfig | undefined {
  return Object.hasOwn(config.pipelines, pipeline) ? config.pipelines[pipeline] : undefined;
}

export function nodeConfigOf(config: Config, pipeline: string, node: string): NodeConfig {
  const nodes = pipelineConfigOf(config, pipeline)?.nodes ?? {};
  return Object.hasOwn(nodes, node) ? nodes[node]! : {};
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

export function rootsOf({ roots = ['.'], folder }: Config): string[] {
  return roots.map((root) => (root.includes('://') ? root : resolve(folder, root)));
}

/** Where the tables that the config gives a pipeline must lie. Null is anywhere: only an included file is held to `roots`. */
export function configuredRootsOf(config: Config, pipeline: string): string[] | null {
  return config.roots && config.includedIn.has(pipeline) ? rootsOf(config) : null;
}
