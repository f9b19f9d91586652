import type { TableSettings, TableSide } from '#model';

/** Today's settings for a table as it once was, when it may have lacked columns that they name. */
export function settingsThen<Settings extends TableSettings>(settings: Settings, { columns }: TableSide): Settings {
  const has = (name: string): boolean => columns.some((column) => column.name === name);
  const { key, mode, exclude, mask, tolerance } = settings;
  const hasKey = key?.every(has) ?? true;
  return {
    ...settings,
    key: hasKey ? key : undefined,
    mode: hasKey ? mode : undefined,
    exclude: exclude?.filter(has),
    mask: mask?.filter(has),
    tolerance: tolerance && Object.fromEntries(Object.entries(tolerance).filter(([name]) => has(name))),
  };
}
