import type { Direction, RuleLevel, Rules, Severity, SeveritySetting, ThresholdSetting, Unit } from '#model';
import type { EventRule, ThresholdRule } from './rule.js';

export interface Limit {
  severity: Severity;
  threshold: number;
  source: string;
  /** The config does not set it. */
  isDefault?: boolean;
}

export interface Limits {
  /** Of `warn` and `fail`. */
  unit: Unit;
  warn?: Limit;
  fail?: Limit;
  /** For each severity whose threshold is learned: where the config says so. */
  auto: { warn?: string; fail?: string };
  min?: Limit;
  max?: Limit;
  minChange?: number;
  direction: Direction;
}

/** Each threshold comes from the nearest level that sets it, or is the rule's fixed default. */
export function limitsOf(
  rule: Pick<ThresholdRule, 'name' | 'defaults' | 'columnsOptIn'>,
  levels: readonly RuleLevel[],
  column: string | null,
): Limits {
  const { unit = 'share', direction = 'both', warn, fail } = rule.defaults ?? {};
  const byDefault = (severity: Severity, threshold?: number): Limit | undefined =>
    threshold === undefined
      ? undefined
      : { severity, threshold, source: `rules.${rule.name}.${severity}`, isDefault: true };
  let limits: Limits = { unit, direction, auto: {}, warn: byDefault('warn', warn), fail: byDefault('fail', fail) };
  const own = rule.columnsOptIn
    ? levels.filter((level) => (level.column ?? null) === column)
    : levelsFor(levels, column);
  for (const { path, rules } of own) {
    const setting = rules[rule.name];
    if (setting === 'off') limits = { unit, direction, auto: {} };
    else if (setting) limits = override(limits, setting, `${path}.${rule.name}`);
  }
  return limits;
}

function override(inherited: Limits, setting: ThresholdSetting, path: string): Limits {
  const { minChange = inherited.minChange, direction = inherited.direction } = setting;
  const limits = { ...inherited, auto: { ...inherited.auto }, minChange, direction };
  // Someone who asks for a learned threshold, or for another unit, does not mean to keep the inherited fixed ones.
  for (const given of [setting.warn, setting.fail]) {
    if (given === 'auto' || (typeof given === 'object' && given.unit !== limits.unit))
      limits.warn = limits.fail = undefined;
    if (typeof given === 'object') limits.unit = given.unit;
  }
  for (const severity of ['warn', 'fail'] as const) {
    const [given, source] = [setting[severity], `${path}.${severity}`];
    if (given === undefined) continue;
    limits[severity] = typeof given === 'object' ? { severity, threshold: given.value, source } : undefined;
    limits.auto[severity] = given === 'auto' ? source : undefined;
  }
  // Nor does someone who allows 60% before a warning mean to fail at an inherited 50%.
  const outgrown = typeof setting.warn === 'object' && setting.warn.value >= (limits.fail?.threshold ?? Infinity);
  if (outgrown && setting.fail === undefined) limits.fail = undefined;
  for (const bound of ['min', 'max'] as const) {
    const threshold = setting[bound];
    if (threshold === undefined) continue;
    limits[bound] = threshold === 'off' ? undefined : { severity: 'fail', threshold, source: `${path}.${bound}` };
  }
  return limits;
}

/** The config gives it a number of its own, so it means exactly that, and the model leaves it alone. */
export const isFixed = ({ warn, fail }: Limits): boolean => [warn, fail].some((limit) => limit && !limit.isDefault);

export const isLearned = ({ auto }: Limits): boolean => (auto.warn ?? auto.fail) !== undefined;

/** Whether any rule of these levels says `auto`, and so may need the node's earlier profiles. */
export function learnsLevels(levels: readonly RuleLevel[]): boolean {
  return levels.some(({ rules }) =>
    Object.values(rules).some((setting) => typeof setting === 'object' && Object.values(setting).includes('auto')),
  );
}

/** The gravest limit that `observed` is past. Exactly at a threshold is not past it. */
export function limitCrossed({ warn, fail }: Limits, observed: number): Limit | undefined {
  return [fail, warn].find((limit) => limit !== undefined && Math.abs(observed) > limit.threshold);
}

export function isWatched({ direction }: Limits, change: number): boolean {
  return direction === 'both' || (direction === 'up') === change > 0;
}

export interface EventSetting {
  severity: SeveritySetting;
  source: string;
  isDefault: boolean;
  minChange: number;
}

export function eventSettingOf(
  rule: Pick<EventRule, 'name' | 'severity'>,
  levels: readonly RuleLevel[],
  column: string | null,
): EventSetting {
  let found: EventSetting = { severity: rule.severity, source: `rules.${rule.name}`, isDefault: true, minChange: 0 };
  for (const { path, rules } of levelsFor(levels, column)) {
    const given = (rules as Record<string, Rules['categoryAdded']>)[rule.name];
    if (given === undefined) continue;
    const inherited = found.isDefault && found.severity === 'off' ? 'warn' : found.severity;
    const setting = typeof given === 'object' ? given : { severity: given, minChange: undefined };
    const { severity = inherited, minChange = found.minChange } = setting;
    found = { severity, minChange, source: `${path}.${rule.name}`, isDefault: false };
  }
  return found;
}

/** What the model raises under one rule's name, for what is unusual and for what is grave. */
export interface ModelSetting {
  mild?: Severity;
  grave?: Severity;
  minChange: number;
  direction: Direction;
  source: string;
}

/** Undefined where the rule is off, or has thresholds of its own. */
export function modelSettingOf(
  name: string,
  levels: readonly RuleLevel[],
  column: string | null,
): ModelSetting | undefined {
  const source = levelsFor(levels, column).findLast(({ rules }) => name in rules)?.path ?? 'rules';
  if (SET_BY_SEVERITY.includes(name)) {
    const { severity, isDefault, minChange } = eventSettingOf({ name, severity: 'warn' }, levels, column);
    if (severity === 'off') return undefined;
    return {
      mild: severity,
      grave: isDefault ? 'fail' : severity,
      minChange,
      direction: 'both',
      source: `${source}.${name}`,
    };
  }
  // With a default for both, one that is missing has been turned off.
  const limits = limitsOf(
    { name: name as ThresholdRule['name'], defaults: { unit: 'share', warn: Infinity, fail: Infinity } },
    levels,
    column,
  );
  const { auto, minChange = 0, direction } = limits;
  const [warns, fails] = (['warn', 'fail'] as const).map((one) => auto[one] ?? (!isFixed(limits) && limits[one]));
  if (!warns && !fails) return undefined;
  const mild = warns ? 'warn' : auto.fail === undefined ? undefined : 'fail';
  return { mild, grave: fails ? 'fail' : 'warn', minChange, direction, source: `${source}.${name}` };
}

const SET_BY_SEVERITY = ['categoryAdded', 'categoryVanished', 'textShape'];

/** How many spreads from the expected value are still usual. */
const LIMITS = { low: 5.5, normal: 3.5, high: 2.5 };

export function limitOf(levels: readonly RuleLevel[], column: string | null): number {
  return LIMITS[levelsFor(levels, column).findLast(({ rules }) => rules.sensitivity)?.rules.sensitivity ?? 'normal'];
}

function levelsFor(levels: readonly RuleLevel[], column: string | null): RuleLevel[] {
  return levels.filter((level) => level.column === undefined || level.column === column);
}
