import type { CatalogConfig } from '#model';
import type { CatalogKind } from './kind.js';

/** Every kind of catalog, by its `type` in the config. */
export const CATALOGS: Record<CatalogConfig['type'], () => Promise<CatalogKind>> = {
  'iceberg-rest': async () => (await import('./iceberg-rest/index.js')).icebergRest,
  unity: async () => (await import('./unity/index.js')).unity,
};
