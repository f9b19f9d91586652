import type { CatalogKind } from '../kind.js';
import { unityCatalog } from './unity-catalog.js';

export const unity: CatalogKind = {
  // As for a service principal of Databricks. The open-source server gives no tokens for client credentials.
  oauth: { tokenUrl: (url) => new URL('/oidc/v1/token', url).href, scope: 'all-apis', basic: true },
  connect: unityCatalog,
};
