import { hasNameInAnyCase, type NodeConfig } from '#model';
import type { Config } from './config.js';
import { mayLift, nodeConfigOf } from './lookup.js';

/**
 * The names that are masked in a node's table, or in a table that is no node's. Values travel between tables in ways
 * that no lineage is sure to show, so a name that any node masks is masked everywhere, unless a node says `unmask`.
 */
export function masksOf(config: Config, { mask = [], unmask = [] }: NodeConfig = {}): string[] {
  return [...new Set([...mask, ...everyMask(config).filter((name) => !hasNameInAnyCase(unmask, name))])];
}

/** One text for each masked name, which is equal in two configs that mask the name in the same places. */
export function maskTerms(config: Config): string[] {
  const nodes = Object.entries(config.pipelines).flatMap(([pipeline, { nodes: named }]) =>
    Object.keys(named).map((name) => {
      const node = nodeConfigOf(config, pipeline, name);
      return { place: [pipeline, name], masks: masksOf(config, node), unmask: node.unmask };
    }),
  );
  // `unmask` also lifts a mask that a column carries under another name.
  const unmasked = nodes.flatMap(({ place, unmask = [] }) => unmask.map((name) => [...place, name]));
  return everyMask(config).map((name) => {
    const exempt = nodes.filter(({ masks }) => !hasNameInAnyCase(masks, name));
    const lifting = unmasked.filter(([pipeline = '']) => mayLift(config, pipeline, name));
    return JSON.stringify({ name, exempt: exempt.map(({ place }) => place), unmasked: lifting });
  });
}

const known = new WeakMap<Config, string[]>();

function everyMask(config: Config): string[] {
  const names = known.get(config) ?? [
    ...new Set([
      ...Object.values(config.pipelines).flatMap(({ nodes }) => Object.values(nodes).flatMap(({ mask = [] }) => mask)),
      ...(config.declaredMasks ?? []),
    ]),
  ];
  known.set(config, names);
  return names;
}
