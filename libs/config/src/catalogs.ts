import type { ConfigFile } from '#model';

/** As much of a config as tables' names need. */
export type WithCatalogs = Pick<ConfigFile, 'catalogs'>;

const PART = String.raw`(?:"(?:[^"]|"")+"|[^."/\\@#]+)`;
const DOTTED = new RegExp(`^(${PART}(?:\\.${PART})*)(?:@[^@]+)?$`);

/** The name in `a.b."c.d"@v3`, without its version. Undefined for what can only be a path. */
export const dottedNameIn = (reference: string): string | undefined => DOTTED.exec(reference)?.[1];

/** Whether a reference or a pattern has the form `catalog.…`, for one of the config's catalogs. */
export function namesCatalog({ catalogs }: WithCatalogs, reference: string): boolean {
  if (!catalogs) return false;
  const [, , first] = /^("?)([^."]+)\1\./.exec(dottedNameIn(reference) ?? '') ?? [];
  return first !== undefined && Object.hasOwn(catalogs, first);
}
