import { counted, formatDuration, type Change, type ColumnSample, type TextTrait } from '#model';
import { isNamedLikeId } from '../built-in/columns.js';
import { DAY_MS, HOUR_MS } from './calendar.js';
import { categoryMeasures } from './category-measures.js';
import { moved, share, viewOf, wasSettled, type ColumnView, type Part } from './column-view.js';
import { isReplaced, type Experience } from './lessons.js';
import { counts, means, shares, sizes, type Measure, type Surprise } from './measure.js';
import { numberMeasures } from './number-measures.js';
import { sum } from './statistics.js';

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

/** The measures of one column's values, in the rows that came or in those that changed. */
export function columnMeasures(
  name: string,
  part: Part,
  change: Change,
  experience: Experience,
  isKey: boolean,
): Measure[] {
  const view = viewOf(name, part, change, experience);
  if (!view) return [];
  const { now, earlier } = view;
  const found = formMeasures(view);
  if (now.times) return [...found, ...timeMeasures(view)];
  // One value for a whole batch names the batch, unless it has long stood still. Ids count up, which a short past cannot show.
  const isStamp = earlier.length > 0 && earlier.every(({ distinct }) => distinct === 1) && now.distinct === 1;
  const isId = isKey || isNamedLikeId(name) || isCounter(now, earlier.at(-1));
  const mayBeCalendar = [now, ...earlier].every(
    ({ numbers }) => !numbers || (numbers.wholes > 0 && numbers.max <= 366),
  );
  if (isClockName(name) || (isStamp && earlier.length < 5 && mayBeCalendar)) return found;
  const hasSize = now.numbers && (!isId || earlier.length >= 8);
  // A handful of numbers says nothing of the size of others that join them.
  const isScant =
    part === 'added' && !isReplaced(change) && sum(view.earlier.map(({ numbers }) => numbers?.sized ?? 0)) < 5;
  return [
    ...found,
    ...varietyMeasures(view),
    ...categoryMeasures(view, isStamp),
    ...(hasSize && !isScant ? numberMeasures(view, isId) : []),
  ];
}

/** What is missing, and which characters text is made of. */
function formMeasures({ now, shareOf }: ColumnView): Measure[] {
  const missing = {
    rule: 'nullRate',
    scale: { ...shares(0.025, 0.1), isSpiky: true },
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
  return found;
}

function timeMeasures({ name, now, earlier, experience, rows, measure, shareOf }: ColumnView): Measure[] {
  const { gapMs, isScripted } = experience;
  const found: Measure[] = [];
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
    ? (now.times?.hours?.keys() ?? [])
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

/** How many values there are, and how long they are. */
function varietyMeasures({ name, now, rows, measure }: ColumnView): Measure[] {
  const found: Measure[] = [];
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
  return found;
}

/** Whole numbers that never repeat, and that go on from where the last batch ended. */
function isCounter({ numbers, distinct }: ColumnSample, last: ColumnSample | undefined): boolean {
  if (!numbers || !last?.numbers || numbers.wholes < numbers.count || distinct !== numbers.count) return false;
  // A long run of numbers with no gap counts something, wherever it starts.
  if (numbers.count >= 20 && numbers.max - numbers.min < numbers.count) return true;
  const { min, max } = last.numbers;
  return numbers.min > max && numbers.min - max <= max - min + 1 && numbers.max - numbers.min <= 20 * (max - min + 1);
}
