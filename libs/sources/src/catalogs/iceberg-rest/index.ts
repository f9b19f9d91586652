import type { CatalogKind } from '../kind.js';
import { restCatalog } from './rest-catalog.js';

export const icebergRest: CatalogKind = {
  oauth: { tokenUrl: (url) => `${url}/v1/oauth/tokens`, scope: 'catalog' },
  connect: (client) => restCatalog(client, '', client.warehouse),
};
