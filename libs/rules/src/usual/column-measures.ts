import { counted, formatDuration, formatNumber, formatPercent } from '#model';
import type { Change, ColumnSample, Sample, TextTrait } from '#model';
import { isNamedLikeId } from '../built-in/columns.js';
import { DAY_MS, HOUR_MS } from './calendar.js';
import { isAlike, isReplaced, type Experience } from './lessons.js';
import { counts, means, shares, sizes, type Measure, type Reading, type Surprise } from './measure.js';
import { clamp, median, sum } from './statistics.js';

export type Part = 'added' | 'changed';

const indexes = new WeakMap<Sample, Map<string, ColumnSample>>();

export function columnOf(sample: Sample, name: string): ColumnSample | undefined {
  const index = indexes.get(sample) ?? new Map(sample.columns.map((column) => [column.name, column]));
  indexes.set(sample, index);
  return index.get(name);
}

/** The name of a part of the calendar, or of a load. Its values move on with the clock. */
const CLOCK_NAME =
  /(?<!per.)(^|[^a-z])(year|yr|season|quarter|qtr|month|mnth|week|wk|(week|work|working|holi)?day|weekend|dow|doy|hour|hr|minute|period|date|dt|batch|run|load|file|version|snapshot|partition)(.?(id|key|no|num|number|name|of.\w+))?$/i;

const isClockName = (name: string): boolean => CLOCK_NAME.test(name.replaceAll(/([a-z])([A-Z])/g, '$1_$2'));

const TRAITS: Record<TextTrait, string> = {
  lower: 'lower-case letters',
  upper: 'capitals',
  digits: 'digits',
  marks: 'punctuation or spaces',
  padded: 'spaces at either end',
};

type Own = Pick<Measure, 'name' | 'rule' | 'scale' | 'way' | 'label' | 'unit' | 'say'> & Partial<Measure>;
type Read = (column: ColumnSample, sample: Sample, change: Change) => Omit<Reading, 'rows'> | undefined | false;

const share = (count: number | undefined, of: number): ReturnType<Read> =>
  count !== undefined && of > 0 && { value: count / of, sampled: of };

/** It had hardly ever been seen, or always. */
const wasSettled = ({ earlier }: Surprise): boolean =>
  earlier.every(({ value }) => value < 0.002) || earlier.every(({ value }) => value > 0.998);

const moved = ({ reading, expected }: Surprise): number => Math.abs(reading.value - expected);

/** The measures of one column's values, in the rows that came or in those that changed. */
export function columnMeasures(
  name: string,
  part: Part,
  change: Change,
  experience: Experience,
  isKey: boolean,
): Measure[] {
  const now = columnOf(change[part], name);
  if (!now) return [];
  const { lessons, gapMs, isScripted } = experience;
  const earlier = lessons.flatMap((lesson) => columnOf(lesson.change[part], name) ?? []);
  // Rows that are updated later do not come as the table's old rows are now.
  const isUpdated = [change, lessons.at(-1)?.change].some((one) => one && Object.hasOwn(one.changedByColumn, name));
  const isComparable = (one: Change): boolean =>
    one.before === one[part]
      ? part === 'added'
        ? !isUpdated
        : change.changed.rows >= change.rowsBefore / 2
      : isAlike(change, one) && !(one.cut && isUpdated);
  const measure = (read: Read, own: Own): Measure => ({
    column: name,
    lasts: true,
    ...own,
    ...(part === 'changed' && { name: `changed.${own.name}`, label: `${own.label}, in changed rows` }),
    read(one) {
      const column = isComparable(one) && columnOf(one[part], name);
      const reading = column && read(column, one[part], one);
      return reading ? { ...reading, rows: one[part].rows } : undefined;
    },
  });
  const rows =
    isReplaced(change) && part === 'added'
      ? `its ${counted(change.added.rows, 'row')}`
      : `the ${counted(change[part].rows, part === 'added' ? 'new row' : 'changed row')}`;
  const inShare = ({ reading: { value } }: Surprise): string =>
    value === 1 ? `in all of ${rows}` : value === 0 ? `in none of ${rows}` : `in ${formatPercent(value)} of ${rows}`;
  const shareOf = (own: Omit<Own, 'say' | 'label' | 'unit'>, what: string, read: Read): Measure =>
    measure(read, { ...own, label: what, unit: 'share', say: (surprise) => `${name} ${what} ${inShare(surprise)}` });

  const missing = {
    rule: 'nullRate',
    scale: shares(0.025, 0.1),
    way: 'up',
    isSteady: true,
    leaks: { floor: 0.06, way: 'up' },
    isGrave: (surprise: Surprise) => surprise.reading.value > (wasSettled(surprise) ? 0.1 : 0.9),
  } as const;
  const found = [
    shareOf({ ...missing, name: 'nulls' }, 'is NULL', ({ nulls }, { sampled }) => share(nulls, sampled)),
    shareOf(
      { ...missing, name: 'placeholders' },
      `is ${now.numbers ? 'NaN, infinite or a filler such as -9999' : 'blank or a filler such as N/A'}`,
      ({ placeholders }, { sampled }) => share(placeholders, sampled),
    ),
  ];
  for (const [trait, words] of now.text ? (Object.entries(TRAITS) as [TextTrait, string][]) : []) {
    const isGrave = (surprise: Surprise): boolean => moved(surprise) > (wasSettled(surprise) ? 0.2 : 0.6);
    const own = {
      name: trait,
      rule: 'textShape',
      isSteady: true,
      scale: shares(0.04, 0.14),
      way: 'both',
      isGrave,
    } as const;
    found.push(shareOf(own, `has ${words}`, ({ text }) => text && share(text[trait], text.count)));
  }
  if (now.times) {
    const age = measure(
      ({ times }, _, { at, cut }) =>
        times && cut?.isLagKnown !== false && { value: Date.parse(at) - times.mean, sampled: times.count },
      {
        name: 'age',
        rule: 'freshness',
        scale: sizes(Math.max(gapMs, HOUR_MS), 0.14, 0.6),
        way: 'both',
        span: 'long',
        isGrave: ({ score }) => score > 20,
        label: 'average time before the run',
        unit: 'milliseconds',
        say: ({ reading: { value } }) =>
          `${name} in ${rows} lies on average ${formatDuration(Math.abs(value))} ${value < 0 ? 'after' : 'before'} the run`,
      },
    );
    if (!isScripted && experience.owed < 1.5) found.push(age);
    // A shorter batch, or one moment, lies wherever its run does.
    for (const index of gapMs >= 0.75 * DAY_MS && [now, ...earlier].some(({ distinct = 0 }) => distinct > 4)
      ? (now.times.hours?.keys() ?? [])
      : []) {
      const own = {
        name: 'hours',
        of: String(index),
        rule: 'distributionShift',
        scale: shares(0.055, 0.14),
        way: 'both',
      } as const;
      found.push(
        shareOf(
          own,
          `lies from ${4 * index}:00 to ${4 * index + 4}:00`,
          ({ times }) => times && share(times.hours?.[index], times.count),
        ),
      );
    }
    return found;
  }

  // One value for a whole batch names the batch, unless it has long stood still. Ids count up, which a short past cannot show.
  const isStamp = earlier.length > 0 && earlier.every(({ distinct }) => distinct === 1) && now.distinct === 1;
  const isId = isKey || isNamedLikeId(name) || isCounter(now, earlier.at(-1));
  const mayBeCalendar = [now, ...earlier].every(
    ({ numbers }) => !numbers || (numbers.wholes > 0 && numbers.max <= 366),
  );
  if (isClockName(name) || (isStamp && earlier.length < 5 && mayBeCalendar)) return found;
  const variety = {
    name: 'distinct',
    rule: 'distinctCount',
    way: 'down',
    span: 'long',
    label: 'distinct values',
    unit: 'count',
    say: ({ reading }: Surprise) => `${name} has only ${counted(reading.value, 'distinct value')} in ${rows}`,
  } as const;
  const perRow = measure(
    ({ distinct, nulls }, { sampled }) => !!distinct && { value: Math.log(distinct / (sampled - nulls)), sampled },
    { ...variety, scale: means(0.08, 0.3) },
  );
  found.push(
    measure(({ distinct }, { sampled }) => !!distinct && { value: distinct, sampled }, {
      ...variety,
      scale: counts(0.1, 0.3),
      otherwise: perRow,
      isExtreme: true,
      isGrave: ({ reading, expected }) => reading.value < expected / 10,
    }),
  );
  if (now.text) {
    found.push(
      measure(
        ({ text }) => text && { value: text.logLength, sampled: text.count, sd: 0.5, shown: Math.exp(text.logLength) },
        {
          name: 'length',
          rule: 'textShape',
          scale: means(0.05, 0.15),
          way: 'both',
          isGrave: (surprise) => moved(surprise) > 0.4,
          label: 'typical length',
          unit: 'value',
          say: ({ reading }) =>
            `${name} is about ${counted(Math.round(reading.shown ?? 0), 'character')} long in ${rows}`,
        },
      ),
    );
  }
  const common = commonValues([...earlier.slice(-7), now]);
  const shareIn = (column: ColumnSample, value: string, { sampled }: Sample): number =>
    rowsOf(column, value) / (sampled - column.nulls);
  const scale = shares(now.top?.isText ? 0.03 : 0.05, change[part].sampled < 100 ? 0.3 : 0.17);
  // In some columns it is usual for one value or another to be far out, as for the best seller of the day.
  const usualShares = new Map<string, number>();
  const usualShareOf = (value: string): number => {
    const found =
      usualShares.get(value) ??
      median(
        lessons.flatMap(({ change: one }) => {
          const column = columnOf(one[part], name);
          return column?.top ? shareIn(column, value, one[part]) : [];
        }),
      );
    usualShares.set(value, found);
    return found;
  };
  const turbulence = measure(
    (column, sample) => {
      const gaps = [...common, ...commonValues([column])].map((value) =>
        Math.abs(scale.to(shareIn(column, value, sample)) - scale.to(usualShareOf(value))),
      );
      return !!column.top && earlier.length >= 3 && { value: Math.max(0, ...gaps), sampled: sample.sampled, sd: 0.5 };
    },
    {
      name: 'turbulence',
      rule: 'distributionShift',
      scale: means(0.025, 0.1),
      way: 'up',
      label: '',
      unit: 'value',
      say: () => '',
    },
  );
  for (const value of common) {
    const isText = now.top?.isText ?? false;
    const isStuck = shareIn(now, value, change[part]) > 0.98 && !isStamp;
    // Numbers and codes come and go, which a short past cannot show.
    if (earlier.length < 3 && /\d/.test(value) && !isStuck) continue;
    const isNew = earlier.every((one) => rowsOf(one, value) === 0);
    const rule = !isText
      ? 'distributionShift'
      : rowsOf(now, value) === 0
        ? 'categoryVanished'
        : isNew
          ? 'categoryAdded'
          : 'distributionShift';
    const isGrave = ({ expected }: Surprise): boolean =>
      (isStuck && expected < 0.5) || (rule === 'categoryVanished' && expected > 0.15 && !isStamp);
    const own = {
      name: 'share',
      of: value,
      rule,
      scale,
      way: 'both',
      isGrave,
      lasts: isStuck,
      otherwise: turbulence,
    } as const;
    found.push(
      shareOf(
        own,
        `is ${isText ? `'${value}'` : value}`,
        (column, { sampled }) => column.top && share(rowsOf(column, value), sampled - column.nulls),
      ),
    );
  }
  if (!now.numbers || (isId && earlier.length < 8)) return found;

  const numbers = earlier.flatMap((one) => one.numbers ?? []);
  const logSd = median(numbers.map((one) => one.logSd)) || 0;
  const typical = Math.exp(median(numbers.map(({ logMean }) => logMean))) || 1;
  found.push(
    measure(
      ({ numbers: one }) =>
        !!one?.sized && {
          value: one.logMean,
          sampled: one.sized,
          sd: Math.max(logSd, one.logSd / 2),
          shown: one.median,
        },
      {
        name: 'size',
        rule: 'columnMean',
        // A column whose values lie close together, such as a latitude, has moved far when it moves a little.
        scale: isId
          ? means(0.3, 0.5)
          : logSd > 0
            ? means(clamp(logSd / 2, 0.01, 0.035), clamp(3 * logSd, 0.02, 0.17))
            : means(0.1, 0.5),
        way: 'both',
        isGrave: (surprise) => moved(surprise) > 0.35 && !isId,
        isGross: (surprise) => moved(surprise) > Math.log(30) && !isId,
        label: 'median',
        unit: 'value',
        say: ({ reading, expected }) =>
          `${name} in ${rows} is ${timesItsSize(Math.exp(reading.value - expected))}, with a median of ${formatNumber(reading.shown ?? 0)}`,
      },
    ),
    shareOf(
      {
        name: 'negatives',
        rule: 'columnMean',
        scale: shares(0.03, 0.14),
        way: 'both',
        isGrave: (surprise) => wasSettled(surprise) && surprise.reading.value > 0.9,
      },
      'is negative',
      ({ numbers: one }) => one && share(one.negatives, one.count),
    ),
    shareOf(
      { name: 'wholes', rule: 'distributionShift', scale: shares(0.06, 0.2), way: 'both' },
      'is a whole number',
      ({ numbers: one }) => one && share(one.wholes - (one.count - one.sized), one.sized),
    ),
    ...(['min', 'max'] as const).map((edge) =>
      measure(({ numbers: one }) => one && { value: one[edge], sampled: one.count }, {
        name: edge,
        rule: 'columnMean',
        scale: { ...sizes(typical, 0.6, 1), tail: 0.99 },
        way: edge === 'max' ? 'up' : 'down',
        isExtreme: true,
        span: 'long',
        label: edge === 'max' ? 'greatest value' : 'least value',
        unit: 'value',
        say: ({ reading }) =>
          `${name} goes ${edge === 'max' ? 'up' : 'down'} to ${formatNumber(reading.value)} in ${rows}`,
      }),
    ),
  );
  return found;
}

function timesItsSize(ratio: number): string {
  const times = (factor: number): string => formatNumber(Number(factor.toPrecision(2)));
  if (ratio > 1.5) return `about ${times(ratio)} times its usual size`;
  return ratio < 0.4
    ? `about 1/${times(1 / ratio)} of its usual size`
    : `${times(100 * Math.abs(ratio - 1))}% ${ratio < 1 ? 'smaller' : 'larger'} than usual`;
}

/** Whole numbers that never repeat, and that go on from where the last batch ended. */
function isCounter({ numbers, distinct }: ColumnSample, last: ColumnSample | undefined): boolean {
  if (!numbers || !last?.numbers || numbers.wholes < numbers.count || distinct !== numbers.count) return false;
  const { min, max } = last.numbers;
  return numbers.min > max && numbers.min - max <= max - min + 1 && numbers.max - numbers.min <= 20 * (max - min + 1);
}

function rowsOf({ top }: ColumnSample, value: string): number {
  return top?.values.find(([listed]) => listed === value)?.[1] ?? top?.unlisted ?? 0;
}

/** The values that had a fiftieth of the rows in any of these batches. */
function commonValues(columns: readonly ColumnSample[]): Set<string> {
  return new Set(
    columns.flatMap(({ top, numbers, text }) => {
      const rows = (numbers ?? text)?.count ?? sum(top?.values.map(([, count]) => count) ?? []);
      return top?.values.flatMap(([value, count]) => (count >= Math.max(3, rows / 50) ? value : [])) ?? [];
    }),
  );
}
