import { masksOf, nodeConfigOf, ruleLevelsOf, type Config } from '#config';
import { lastNamed, lastSeen, type Db, type Scope, type UnsavedNode } from '#history';
import { declaredBy, hasNameInAnyCase, type NodeConfig, type RuleLevel, type RunNode } from '#model';
import type { Context } from '../context.js';

type Described = Pick<UnsavedNode, 'pipeline' | 'name' | 'node'>;

/** A node's config, filled in with what its run declares. */
export function settingsOf(config: Config, { pipeline, name, node }: Described): NodeConfig {
  const configured = nodeConfigOf(config, pipeline, name);
  const { key, exclude, time, mask } = declaredBy(node);
  const { unmask = [], columns = {}, tolerance = {} } = configured;
  // Excluding a column would undo what the config says of it.
  const spokenOf = [configured.key ?? [], configured.by ?? [], Object.keys(columns), Object.keys(tolerance)].flat();
  const added = mask.filter((column) => !hasNameInAnyCase([...unmask, ...(configured.mask ?? [])], column));
  const isTimeMasked = time !== undefined && hasNameInAnyCase(masksOf(config, configured), time);
  return {
    ...configured,
    key: configured.key ?? key,
    exclude: configured.exclude ?? exclude?.filter((column) => !spokenOf.includes(column)),
    time: configured.time ?? (isTimeMasked ? undefined : time),
    ...(added.length > 0 && { mask: [...(configured.mask ?? []), ...added] }),
  };
}

/** The levels of rules that hold for a node. A rule that the config sets for it, at any level, is the config's alone. */
export function levelsOf(config: Config, { pipeline, name, node }: Described): RuleLevel[] {
  const configured = ruleLevelsOf(config, pipeline, name);
  const declared = declaredBy(node).levels.map((level) => {
    // A table's freshness and a column's are two measures.
    const isSet = (rule: string): boolean =>
      configured.some(
        ({ rules, column }) =>
          rule in rules && (column === level.column || (column === undefined && rule !== 'freshness')),
      );
    return { ...level, rules: Object.fromEntries(Object.entries(level.rules).filter(([rule]) => !isSet(rule))) };
  });
  return [...declared, ...configured];
}

/** The node as the last run that saw its table described it. */
export async function latestDescription(db: Db, scope: Scope, name: string): Promise<RunNode | undefined> {
  return (await lastSeen(db, { ...(await lastNamed(db, scope, name)), startedAt: '9999' }))?.node;
}

/** The levels of rules that hold for a node today. */
export async function levelsToday({ history, config }: Context, scope: Scope, name: string): Promise<RuleLevel[]> {
  const node = await history.read((db) => latestDescription(db, scope, name));
  return levelsOf(config, { pipeline: scope.pipeline, name, node: node ?? { name, status: 'skipped' } });
}
