import { z } from 'zod';
import { Duration } from './duration.js';
import { setting } from './setting.js';

const Off = z.union([z.literal('off'), z.literal(false)]).transform(() => 'off' as const);

/** What a threshold counts: a share of the value before, the rule's own unit, or milliseconds. */
export type Unit = 'share' | 'amount' | 'time';

export interface Threshold {
  value: number;
  unit: Unit;
}

const inUnit = (unit: Unit, number: z.ZodType<number>): z.ZodType<Threshold> =>
  number.transform((value) => ({ value, unit }));

const NOT_A_SHARE = 'must be a percentage such as 10%';
export const Percent = z
  .string()
  .regex(/^\d+(\.\d+)?\s?%$/, NOT_A_SHARE)
  .meta({ title: 'percentage' })
  .transform((percent) => Number(`${percent.slice(0, -1).trim()}e-2`));

// A bare 10 could mean 10% or ten times, so only a number under 1 is taken as a fraction.
const Share = z.union([Percent, z.number().nonnegative().lt(1, NOT_A_SHARE)], NOT_A_SHARE);

export type Direction = 'up' | 'down' | 'both';

export interface ThresholdSetting {
  warn?: Threshold | 'auto' | 'off';
  fail?: Threshold | 'auto' | 'off';
  /** The least absolute change that counts. */
  minChange?: number;
  direction?: Direction;
  /** Bounds on the measure itself. A value outside them fails. */
  min?: number | 'off';
  max?: number | 'off';
}

interface Scale {
  limits: z.ZodType<Threshold>[];
  expected: string;
  example: string;
  /** How the measure's own values are written. */
  value?: z.ZodType<number>;
  change?: z.ZodType<number>;
}

type ThresholdFields = { [Field in keyof ThresholdSetting]-?: z.ZodOptional<z.ZodType<ThresholdSetting[Field]>> };

function thresholdFields({
  limits,
  expected,
  value = z.number(),
  change = z.number().nonnegative(),
}: Scale): ThresholdFields {
  const limit = z.union([...limits, z.literal('auto'), Off], `must be ${expected}, auto or off`);
  const bound = z.union([value, Off], 'must be a value of the measure, or off');
  return {
    warn: setting(limit, 'A change past this warns. `auto` learns it from the history.'),
    fail: setting(limit, 'A change past this fails. `auto` learns it from the history.'),
    minChange: setting(change, "The least absolute change that counts, in the measure's own unit."),
    direction: setting(
      z.enum(['up', 'down', 'both']),
      'Which changes count. It is `both` unless the rule says otherwise.',
    ),
    min: setting(bound, 'A value under this fails, also in a first run.'),
    max: setting(bound, 'A value over this fails, also in a first run.'),
  };
}

/** What must hold between the fields of one setting. */
export function checkThresholds({ warn, fail, min, max }: ThresholdSetting, context: z.RefinementCtx): void {
  if (typeof warn === 'object' && typeof fail === 'object' && warn.unit !== fail.unit)
    context.addIssue({ code: 'custom', path: ['fail'], message: 'must be in the same unit as "warn"' });
  if (typeof min === 'number' && typeof max === 'number' && min > max)
    context.addIssue({ code: 'custom', path: ['max'], message: 'must be at least "min"' });
}

const thresholds = (id: string, scale: Scale): z.ZodType<ThresholdSetting | 'off'> =>
  z.union(
    [
      z.strictObject(thresholdFields(scale)).superRefine(checkThresholds).meta({ id }),
      z.literal('auto').transform((auto) => ({ warn: auto, fail: auto })),
      Off,
    ],
    `must be thresholds such as ${scale.example}, auto or off`,
  );

const SHARES: Scale = {
  limits: [inUnit('share', Share)],
  expected: 'a percentage such as 10%',
  example: '{warn: 10%, fail: 50%}',
};
const RATES: Scale = { ...SHARES, value: z.union([Percent, z.number().min(0).max(1)]) };
const AMOUNTS: Scale = {
  limits: [inUnit('amount', z.number().nonnegative()), inUnit('share', Percent)],
  expected: 'a number such as 3, a percentage',
  example: '{warn: 1, fail: 3}',
};
const AGES: Scale = {
  limits: [inUnit('time', Duration)],
  expected: 'a duration such as 12h',
  example: '{warn: 26h, fail: 50h}',
  value: Duration,
  change: Duration,
};
const DURATIONS: Scale = {
  ...AGES,
  limits: [...AGES.limits, inUnit('share', Percent)],
  expected: 'a duration such as 10m, a percentage',
  example: '{warn: 10m, fail: 1h}',
};

/** The thresholds of a user's own measure: a percentage, or an amount by which it may move. */
export const MEASURE_THRESHOLDS = thresholdFields(AMOUNTS);

const SeveritySetting = z.union([z.enum(['warn', 'fail']), Off], 'must be warn, fail or off');
export type SeveritySetting = z.infer<typeof SeveritySetting>;

const CategorySetting = z.union(
  [
    SeveritySetting,
    z
      .strictObject({
        severity: setting(SeveritySetting, 'What the rule raises.'),
        minChange: setting(z.number().nonnegative(), 'The least number of rows that a value must hold to count.', 0),
      })
      .meta({ id: 'Categories' }),
  ],
  'must be warn, fail or off, or settings such as {severity: warn, minChange: 100}',
);

const [Shares, Rates, Amounts] = [
  thresholds('Shares', SHARES),
  thresholds('Rates', RATES),
  thresholds('Amounts', AMOUNTS),
];

export const Sensitivity = setting(
  z.enum(['low', 'normal', 'high']),
  'How far from the usual a change must be to raise a finding. `high` raises the most.',
  'normal',
);

/** The rules of one level of the config. What it leaves out comes from the level above. */
export const Rules = z
  .strictObject({
    sensitivity: Sensitivity,
    rowCount: setting(Shares, "The change in rows, as a share of the baseline's.", 'auto'),
    rowsChanged: setting(Shares, "The rows whose values changed, as a share of the baseline's.", 'auto'),
    rowsRemoved: setting(Shares, "The rows that are gone, as a share of the baseline's.", 'auto'),
    repeatedKeys: setting(Amounts, 'The rise in rows beyond the first of their key.', 'auto'),
    nullRate: setting(Rates, "The change in a column's share of NULLs, in percentage points.", 'auto'),
    distinctCount: setting(Shares, "The change in a column's distinct values, as a share of those before.", 'auto'),
    columnSum: setting(Shares, "The change in a column's sum, as a share of the sum before.", 'off'),
    columnMean: setting(
      Amounts,
      "How far a column's mean moved: in spreads, or as a percentage of the mean before.",
      'auto',
    ),
    distributionShift: setting(
      Rates,
      "The share of a column's values that would have to move to give the distribution before.",
      'auto',
    ),
    categoryAdded: setting(CategorySetting, 'A new value. Once set, any new value in a column of at most 100.'),
    categoryVanished: setting(
      CategorySetting,
      'A value that stopped coming. Once set, any that a column of at most 100 lost.',
    ),
    textShape: setting(SeveritySetting, "An unusual length, letter case or kind of character in a column's new text."),
    freshness: setting(
      thresholds('Ages', AGES),
      "The time since a node's table changed, or the age of a column's newest value.",
      'auto',
    ),
    duration: setting(
      thresholds('Durations', DURATIONS),
      'How long the node took or, given a percentage, how much longer.',
      'off',
    ),
    columnAdded: setting(SeveritySetting, 'A new column.', 'warn'),
    columnRemoved: setting(SeveritySetting, 'A lost column.', 'fail'),
    columnRenamed: setting(SeveritySetting, 'A column that has another name.', 'warn'),
    columnRetyped: setting(SeveritySetting, 'A column of another type. A widening is at most a warning.', 'fail'),
    tableUnreadable: setting(SeveritySetting, 'A table that is missing, corrupt or out of reach.', 'fail'),
    checkFailed: setting(SeveritySetting, 'A comparison or a setting that could not be applied to a table.', 'fail'),
    nodeRemoved: setting(SeveritySetting, 'A node that the pipeline no longer has.', 'warn'),
    nodeFailed: setting(SeveritySetting, 'A node with the status `failed`.', 'fail'),
    inputStale: setting(SeveritySetting, 'An input that another pipeline failed to rebuild.', 'warn'),
    testFailed: setting(SeveritySetting, "A failed test of the pipeline's own.", 'fail'),
    logicChanged: setting(
      SeveritySetting,
      'An edit that changed the output. Unless it is set, one that changes 1% of the rows fails.',
      'warn',
    ),
  })
  .meta({ id: 'Rules' });
export type Rules = z.infer<typeof Rules>;

/** Rules, and the path at which the config holds them. */
export interface RuleLevel {
  path: string;
  rules: Rules & { [measure: `measures.${string}`]: ThresholdSetting };
  /** Set where the level holds for one column only. */
  column?: string;
}
