import type { ColumnSample, Sample } from '#model';
import { columnOf, share, type ColumnView } from './column-view.js';
import { means, shares, type Measure, type Surprise } from './measure.js';
import { median, sum } from './statistics.js';

/** The share of each common value. A stamp has one value for a whole batch. */
export function categoryMeasures(view: ColumnView, isStamp: boolean): Measure[] {
  const { name, part, batch, now, earlier, experience, measure, shareOf } = view;
  const found: Measure[] = [];
  const common = commonValues([...earlier.slice(-7), now]);
  const shareIn = (column: ColumnSample, value: string, { sampled }: Sample): number =>
    rowsOf(column, value) / (sampled - column.nulls);
  const scale = shares(now.top?.isText ? 0.03 : 0.05, batch.sampled < 100 ? 0.3 : 0.17);
  // In some columns it is usual for one value or another to be far out, as for the best seller of the day.
  const usualShares = new Map<string, number>();
  const usualShareOf = (value: string): number => {
    const found =
      usualShares.get(value) ??
      median(
        experience.lessons.flatMap(({ change: one }) => {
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
    const isStuck = shareIn(now, value, batch) > 0.98 && !isStamp;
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
  return found;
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
