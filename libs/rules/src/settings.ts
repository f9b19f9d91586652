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

/** Each threshold comes from the nearest level that sets it. */
export function limitsOf(rule: ThresholdRule, levels: readonly RuleLevel[], column: string | null): Limits {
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

export const isLearned = ({ auto }: Limits): boolean => (auto.warn ?? auto.fail) !== undefined;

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

function levelsFor(levels: readonly RuleLevel[], column: string | null): RuleLevel[] {
  return levels.filter((level) => level.column === undefined || level.column === column);
}
