import {
  DriftlineError,
  hasNameInAnyCase,
  suggestion,
  type DiffOptions,
  type Problem,
  type TableSettings,
  type TableSide,
} from '#model';

/**
 * A node's settings as the options of one diff. A column that neither side has is a typo. A key column that only one
 * side has is a change to report, so the rows are then compared without a key.
 */
export function optionsFor(
  settings: TableSettings,
  sides: readonly TableSide[],
): { options: DiffOptions; warnings: Problem[] } {
  const { snapshot: _, ...options } = settings;
  const has = (side: TableSide, name: string): boolean => side.columns.some((column) => column.name === name);
  const hasInAnyCase = ({ columns }: TableSide, name: string): boolean =>
    hasNameInAnyCase(
      columns.map((column) => column.name),
      name,
    );
  const named = {
    key: options.key,
    exclude: options.exclude,
    mask: options.mask,
    tolerance: Object.keys(options.tolerance ?? {}),
  };
  for (const [setting, names = []] of Object.entries(named)) {
    const fits = setting === 'mask' ? hasInAnyCase : has;
    const stranger = names.find((name) => !sides.some((side) => fits(side, name)));
    if (stranger === undefined) continue;
    const { uri, columns } = sides.at(-1)!;
    const advice = suggestion(
      stranger,
      columns.map(({ name }) => name),
    );
    const code = setting === 'key' ? 'missing_key_column' : 'unknown_column';
    throw new DriftlineError(
      code,
      `The node's "${setting}" names "${stranger}", and ${uri} has no such column.${advice}`,
    );
  }
  const lost = options.key?.find((name) => !sides.every((side) => has(side, name)));
  if (lost === undefined) return { options, warnings: [] };
  const message = `Only one side has the key column "${lost}", so whole rows were compared.`;
  return { options: { ...options, key: undefined, mode: undefined }, warnings: [{ code: 'key_unavailable', message }] };
}
