import { withVariables, type WithCatalogs } from '#config';
import type { CatalogConfig } from '#model';
import { splitName } from '../database/table-name.js';
import { fullName } from './names.js';

/** The OpenLineage namespaces of engines that work on a catalog's tables. A database's own tables are not among them. */
const ENGINE = /^(?:trino|presto|databricks|spark|hive|iceberg|unity-?catalog):(?:\/\/[^/]*\/)?/i;
const AT_SERVER = /^(https?:\/\/[^/]+)\/(?:.*\/)?([^/]+)$/i;

/**
 * The table that a relation of dbt or a dataset of OpenLineage has in a configured catalog. Either it starts with the
 * catalog's name or its warehouse, or Spark gives it under the catalog's address. Where two catalogs fit, neither does.
 */
export function tableOfRelation({ catalogs = {} }: WithCatalogs, relation: string): string | undefined {
  const only = (fits: (catalog: CatalogConfig, name: string) => boolean): string | undefined => {
    const [first, second] = Object.entries(catalogs).filter(([name, catalog]) => fits(catalog, name));
    return second ? undefined : first?.[0];
  };
  const [, origin, atServer] = AT_SERVER.exec(relation) ?? [];
  const parts = partsOf(atServer ?? relation.replace(ENGINE, ''));
  const first = origin === undefined ? parts.shift()?.toLowerCase() : undefined;
  if (parts.length < 2) return undefined;
  const catalog =
    origin === undefined
      ? (only((_, name) => name.toLowerCase() === first) ??
        only(({ warehouse = '' }) => withVariables(warehouse).toLowerCase() === first))
      : only(({ url }) => `${withVariables(url)}/`.startsWith(`${origin}/`));
  return catalog && fullName([catalog, ...parts]);
}

function partsOf(name: string): string[] {
  const quoted = name.replaceAll(
    /"[^"]*"|`((?:[^`]|``)*)`/g,
    (whole, inner?: string) => inner?.replaceAll('``', '`').replaceAll('"', '""').replace(/^.*$/s, '"$&"') ?? whole,
  );
  return splitName(quoted);
}
