import type { Catalog } from './catalog.js';
import type { CatalogClient, OAuthDefaults } from './client.js';

/** A protocol for catalogs. Its folder is loaded only when a name needs it. */
export interface CatalogKind {
  oauth: OAuthDefaults;
  /** Asks nothing yet. The result lasts as long as the config. */
  connect(client: CatalogClient): Catalog;
}
