import { parse, stringify } from 'lossless-json';
import { z } from 'zod';
import { DriftlineError } from '#model';
import { isRemote, type CredentialProvider } from '#storage';
import { LOCATION, type Catalog, type CatalogEntry } from '../catalog.js';
import { CatalogError, type CatalogClient } from '../client.js';
import { credentialsFor, isWithin, Properties, Vended } from './vended.js';

// As in Iceberg's open-api/rest-catalog-open-api.yaml.

const Settings = z.object({ defaults: Properties, overrides: Properties });
const Location = z.string().regex(LOCATION);
const LoadedTable = Vended.extend({
  'metadata-location': Location.nullish(),
  metadata: z.object({ location: Location, properties: Properties }),
});
type LoadedTable = z.infer<typeof LoadedTable>;

const Paged = z.object({ 'next-page-token': z.string().nullish() });
const Namespaces = Paged.extend({ namespaces: z.array(z.array(z.string()).min(1)).nullish() }).transform((page) => ({
  items: page.namespaces ?? [],
  next: page['next-page-token'],
}));
const Tables = Paged.extend({ identifiers: z.array(z.object({ name: z.string() })).nullish() }).transform((page) => ({
  items: (page.identifiers ?? []).map(({ name }) => name),
  next: page['next-page-token'],
}));

const SIGNS_REQUESTS = /^https:\/\/(glue|s3tables)\.[\w-]+\.amazonaws\.com\b/i;
const OTHER_FOLDERS = [
  'write.data.path',
  'write.metadata.path',
  'write.object-storage.path',
  'write.folder-storage.path',
];

interface Server {
  /** Up to `/namespaces`. */
  root: string;
  separator: string;
  defaults: Properties;
  overrides: Properties;
}

/** The Iceberg REST catalog at the path `base` under the client's URL. */
export function restCatalog(client: CatalogClient, base: string, warehouse: string | undefined): Catalog {
  let known: Server | undefined;

  async function serverFor(about: string[], signal?: AbortSignal): Promise<Server> {
    if (known) return known;
    if (SIGNS_REQUESTS.test(client.url)) throw needsSigV4(client, about);
    const request = { about, path: `${base}/v1/config`, query: { warehouse }, signal, isSetUp: true };
    const { defaults, overrides } = await client.json(request, Settings);
    const settings = { ...defaults, ...overrides };
    if (settings['rest.sigv4-enabled'] === 'true' || settings['rest.auth.type'] === 'sigv4')
      throw needsSigV4(client, about);
    // Servers give the prefix encoded, and it may have slashes.
    const prefix = (settings.prefix ?? '').split('/').filter(Boolean);
    const root = [`${base}/v1`, ...prefix, 'namespaces'].join('/');
    return (known = { root, separator: settings['namespace-separator'] ?? '%1F', defaults, overrides });
  }

  const pathOf = ({ root, separator }: Server, schema: string[], ...rest: string[]): string =>
    [root, schema.map(encodeURIComponent).join(separator), ...rest.map(encodeURIComponent)].join('/');

  async function load(about: string[], signal?: AbortSignal): Promise<{ text: string; table: LoadedTable }> {
    const server = await serverFor(about, signal);
    const text = await client.text({
      about,
      path: pathOf(server, about.slice(0, -1), 'tables', ...about.slice(-1)),
      headers: client.wantsCredentials ? { 'X-Iceberg-Access-Delegation': 'vended-credentials' } : {},
      signal,
    });
    const table = client.parse(about, text, LoadedTable);
    return { text, table: { ...table, config: { ...server.defaults, ...server.overrides, ...table.config } } };
  }

  function credentialsOf(about: string[], table: LoadedTable): CatalogEntry['credentials'] {
    const { location, properties } = table.metadata;
    const own = [location, ...OTHER_FOLDERS.flatMap((name) => properties[name] ?? [])];
    const inner = table['storage-credentials'].map(({ prefix }) => prefix).filter((one) => isWithin(one, location));
    return [...new Set([...own, ...inner])].filter(isRemote).flatMap((folder) => {
      let first = credentialsFor(table, folder, client.label(about));
      const provide: CredentialProvider = async () => {
        const held = first;
        first = undefined;
        if (held && (held.expiresMs ?? Infinity) > Date.now()) return held;
        return credentialsFor((await load(about)).table, folder, client.label(about));
      };
      // Whoever writes a table sets its properties, so a folder that they name is opened only by the catalog's own keys.
      return first ? [{ folder, provide }] : [];
    });
  }

  return {
    async loadTable(schema, name, signal) {
      const about = [...schema, name];
      const { text, table } = await load(about, signal).catch(async (error: unknown) => {
        if (!known || !(error instanceof CatalogError) || error.status !== 404) throw error;
        const path = pathOf(known, schema, 'views', name);
        if (!(await client.text({ about, path, signal }).catch(() => undefined))) throw error;
        const message = `${client.label(about)} is a view, which has no files. Name a table, or read the view through Trino.`;
        throw new DriftlineError('table_is_view', message);
      });
      if (table.config['scan-planning-mode'] === 'server') {
        const message = `${client.label(about)} needs server-side scan planning, which Driftline does not do. Read it through Trino.`;
        throw new DriftlineError('unsupported_table', message);
      }
      const metadata = metadataIn(text);
      if (metadata === undefined) throw client.malformed(about, 'it repeats a field, or is nested too deep');
      return {
        format: 'iceberg',
        location: table.metadata.location,
        metadata: { text: metadata, location: table['metadata-location'] ?? undefined },
        credentials: client.wantsCredentials ? credentialsOf(about, table) : undefined,
      };
    },
    async schemas(parent, signal) {
      const { root } = await serverFor(parent, signal);
      // Every server takes this separator here. An empty token asks for pages.
      const query = { parent: parent.join('\u001F') || undefined, pageToken: '' };
      const all = await client.pages({ about: parent, path: root, query, signal }, 'pageToken', Namespaces);
      // A server without levels gives its top ones for any parent.
      return all
        .filter((one) => parent.every((part, at) => one[at] === part))
        .flatMap((one) => one[parent.length] ?? []);
    },
    async tables(schema, signal) {
      const path = pathOf(await serverFor(schema, signal), schema, 'tables');
      return client.pages({ about: schema, path, query: { pageToken: '' }, signal }, 'pageToken', Tables);
    },
  };
}

/** `JSON.parse` would round the ids of snapshots. */
function metadataIn(answer: string): string | undefined {
  try {
    return stringify((parse(answer) as { metadata: unknown }).metadata);
  } catch {
    return undefined;
  }
}

function needsSigV4(client: CatalogClient, about: string[]): DriftlineError {
  const message = `The catalog of ${client.label(about)} wants requests signed with AWS SigV4, which Driftline does not do.`;
  return new DriftlineError('unsupported_table', `${message} Name the table's metadata.json instead.`);
}
