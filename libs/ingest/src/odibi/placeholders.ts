import { isSettings, settingsOf, type Settings } from './story.js';

export type Variables = Readonly<Record<string, string | undefined>>;

/** `${VAR}` or `${env:VAR}`. */
export const VARIABLE = /\$\{(?:env:)?(\w+)\}/g;
const PROJECT_VAR = /\$\{vars\.(\w+)\}/g;

/** Shorter ones would be found in ordinary words. */
const MIN_SOUGHT_LENGTH = 6;

/** A variable that is not set stays a placeholder. */
export function fillVariables(text: string, variables: Variables): string {
  return text.replace(VARIABLE, (written, name: string) => variables[name] ?? written);
}

/** `vars` are written in the project, so their values are logic. They may hold placeholders themselves. */
export function fillProjectVars(settings: Settings): Settings {
  const vars = settingsOf(settings.vars);
  return mapTexts(settings, (text) => {
    const [, whole] = /^\$\{vars\.(\w+)\}$/.exec(text) ?? [];
    if (whole !== undefined) return vars[whole];
    return text.replace(PROJECT_VAR, (written, name: string) =>
      isSettings(vars[name]) || Array.isArray(vars[name]) ? written : `${vars[name] as string}`,
    );
  }) as Settings;
}

/** Replaces the present value of each variable that `templates` name. */
export function hideVariables(text: string, templates: readonly string[], variables: Variables): string {
  return templates
    .flatMap((template) => [...template.matchAll(VARIABLE)])
    .map(([written]) => ({ written, value: fillVariables(written, variables) }))
    .filter(({ written, value }) => value !== written && value.length >= MIN_SOUGHT_LENGTH)
    .sort((a, b) => b.value.length - a.value.length)
    .reduce((rest, { written, value }) => rest.replaceAll(value, () => written), text);
}

/** The texts, at any depth, that hold a placeholder. */
export function templatesIn(value: unknown): string[] {
  if (typeof value === 'string') return value.includes('${') ? [value] : [];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(templatesIn) : [];
}

function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isSettings(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mapTexts(inner, change)]));
}
