import { z } from 'zod';
import { setting } from './setting.js';

const Text = z.string().min(1);

const OAuth = z.strictObject({
  clientId: Text.describe("The client's id."),
  clientSecret: Text.describe('Its secret, as `${NAME}`.'),
  tokenUrl: setting(Text, "Where tokens are given out. By default that is the catalog's own endpoint."),
  scope: setting(Text, 'The scope to ask for, such as `PRINCIPAL_ROLE:ALL`.'),
});

/** A server that knows where the tables are that it names. */
export const CatalogConfig = z
  .strictObject({
    type: z.enum(['iceberg-rest', 'unity']).describe('What kind of catalog it is.'),
    url: Text.describe('Its address. `${NAME}` comes from the environment, as in its other settings.'),
    warehouse: setting(Text, "Which of the server's warehouses or catalogs is meant."),
    token: setting(Text, 'A bearer token, as `${NAME}`.'),
    oauth: setting(OAuth, 'OAuth client credentials, with which tokens are fetched and renewed.'),
    storageCredentials: setting(
      z.enum(['catalog', 'environment']),
      "Whose credentials read the tables' files. Where the catalog hands out none, the environment's do.",
      'catalog',
    ),
  })
  .refine(({ token, oauth }) => !(token && oauth), 'has both "token" and "oauth". Keep one');
export type CatalogConfig = z.infer<typeof CatalogConfig>;

export const CatalogName = z.string().regex(/^[\p{L}\d_][\p{L}\d_-]*$/u, 'Expected letters, digits, _ and -');

/** Among folders, this marks a root that is a pattern of names, as in `catalog:lake.sales.*`. It is stored with runs. */
export const CATALOG_ROOT = 'catalog:';
