import { counted, listed, type DiffSettings, type RunDiff, type TableDiff } from '#model';

// What every format says of the filter, the excluded columns and the tolerance. It is still to be escaped.

const MAX_GROUPS = 20;

/** Such as `Filter: none. Excluded columns: note. Tolerance: rtol 0.01, atol 0.` Undefined where nothing was compared. */
function settingsText({ settings, basis }: TableDiff): string | undefined {
  if (!settings) return basis === 'rows' ? 'The filter, excluded columns and tolerance were not recorded.' : undefined;
  const { where, exclude, tolerance } = settings;
  return `Filter: ${where ?? 'none'}. Excluded columns: ${exclude.join(', ') || 'none'}. Tolerance: ${toleranceText(tolerance)}.`;
}

/** A line for each set of settings among the tables, the rarest first. It names them, unless all have the same. */
export function settingsLines(tables: readonly TableDiff[]): string[] {
  const groups = new Map<string, string[]>();
  for (const table of tables) {
    const text = settingsText(table);
    if (text !== undefined) groups.set(text, [...(groups.get(text) ?? []), table.name]);
  }
  if (groups.size === 1) return [...groups.keys()];
  const lines = [...groups]
    .sort(([, a], [, b]) => a.length - b.length)
    .map(([text, names]) => `${listed(names, 20)}: ${text}`);
  const more = lines.length - MAX_GROUPS;
  return more > 0 ? [...lines.slice(0, MAX_GROUPS), `and ${counted(more, 'more setting')}; --json lists all`] : lines;
}

export function runSettingsLines({ nodes }: RunDiff): string[] {
  return settingsLines(nodes.flatMap(({ table }) => table ?? []));
}

/** A sentence for each column whose changes are all tiny. */
export function rtolHints({ rows }: TableDiff): string[] {
  return Object.entries(rows?.forgivingRtol ?? {}).map(
    ([column, rtol]) => `The changes in ${column} are all tiny: --rtol ${amount(rtol)} would forgive them.`,
  );
}

function toleranceText(tolerance: DiffSettings['tolerance']): string {
  if (tolerance === null) return 'none, as no rows were compared';
  const { rtol = 0, singleRtol, atol = 0, decimals, columns } = tolerance;
  const single = singleRtol === undefined ? '' : ` (${amount(singleRtol)} in single precision)`;
  return [
    decimals === undefined
      ? `rtol ${amount(rtol)}${single}, atol ${amount(atol)}`
      : `rounded to ${counted(decimals, 'decimal')}`,
    ...Object.entries(columns).map(([column, own]) => `${column} within ${own}`),
  ].join('; ');
}

const amount = (number: number): string => (number > 0 && number < 0.001 ? number.toExponential() : String(number));
