import { z } from 'zod';
import { DriftlineError } from '#model';
import { isRemote } from '#storage';
import { LOCATION, type Catalog, type CatalogEntry } from '../catalog.js';
import type { CatalogClient } from '../client.js';
import { restCatalog } from '../iceberg-rest/rest-catalog.js';
import { managesCommits, ratifiedCommits } from './commits.js';
import { tableCredentials } from './credentials.js';
import { csvOptions } from './csv-options.js';
import { TableInfo, type UnityTable } from './unity-table.js';

const API = '/api/2.1/unity-catalog';
const VIEWS = ['VIEW', 'METRIC_VIEW'];
const FORMATS = ['DELTA', 'ICEBERG', 'PARQUET', 'CSV'];
/** Databricks then gives the location of such a table, if other engines may read it. */
const AS_MANAGED = { read_streaming_table_as_managed: 'true', read_materialized_view_as_managed: 'true' };

const Listed = z.array(z.object({ name: z.string(), table_type: z.string().nullish() })).nullish();
const Page = z
  .object({ schemas: Listed, tables: Listed, next_page_token: z.string().nullish() })
  .transform((page) => ({ items: page.schemas ?? page.tables ?? [], next: page.next_page_token }));

/** One catalog of a Unity Catalog server. Its schemas have one level. */
export function unityCatalog(client: CatalogClient): Catalog {
  const api = client.url.endsWith(API) ? '' : API;
  const catalog = client.warehouse ?? client.name;
  const iceberg = {
    open: restCatalog(client, `${api}/iceberg`, catalog),
    databricks: restCatalog(client, `${api}/iceberg-rest`, catalog),
  };

  /** Databricks pages only when it is given `max_results`, where 0 leaves the size to the server. */
  function list(about: string[], path: string, signal?: AbortSignal): Promise<z.infer<typeof Page>['items']> {
    const query = { catalog_name: catalog, schema_name: about[0], max_results: '0' };
    return client.pages({ about, path: `${api}/${path}`, query, signal }, 'page_token', Page);
  }

  function requireName(about: string[], parts: number): void {
    if (about.length === parts && !about.some((part) => part.includes('.'))) return;
    const message = `The catalog "${client.name}" has no ${client.label(about)}: in Unity Catalog, a table is catalog.schema.table.`;
    throw new DriftlineError('table_not_found', message);
  }

  async function loadTable(schema: string[], name: string, signal?: AbortSignal): Promise<CatalogEntry> {
    const about = [...schema, name];
    requireName(about, 2);
    const parts = [catalog, ...about].map(encodeURIComponent);
    const path = `${api}/tables/${parts.join('.')}`;
    const info = await client.json({ about, path, query: AS_MANAGED, signal }, TableInfo);
    const { format, location } = storageOf(client.label(about), info);
    if (format === 'ICEBERG') return iceberg[info.metastore_id ? 'databricks' : 'open'].loadTable(schema, name, signal);
    if (!info.table_id) throw client.malformed(about, '"table_id" is missing');
    const deltaPath = `${api}/delta/v1/catalogs/${parts[0]}/schemas/${parts[1]}/tables/${parts[2]}`;
    const table: UnityTable = { client, about, api, deltaPath, id: info.table_id, location };
    const ratified = format === 'DELTA' && managesCommits(info) ? await ratifiedCommits(table, signal) : undefined;
    const provide = (): ReturnType<typeof tableCredentials> => tableCredentials(table, ratified?.hasDeltaApi ?? false);
    return {
      format: format.toLowerCase(),
      location,
      tail: ratified?.tail,
      options: format === 'CSV' ? csvOptions(client.label(about), info) : undefined,
      credentials: client.wantsCredentials && isRemote(location) ? [{ folder: location, provide }] : undefined,
    };
  }

  return {
    loadTable,
    async schemas(parent, signal) {
      const all = parent.length > 0 ? [] : await list([], 'schemas', signal);
      return all.map(({ name }) => name).filter((name) => name !== 'information_schema');
    },
    async tables(schema, signal) {
      requireName(schema, 1);
      const all = await list(schema, 'tables', signal);
      return all.filter(({ table_type }) => !VIEWS.includes(table_type ?? '')).map(({ name }) => name);
    },
  };
}

function storageOf(label: string, info: TableInfo): { format: string; location: string } {
  const { table_type: type, data_source_format: format, storage_location: location } = info;
  if (format && !FORMATS.includes(format)) {
    const message = `${label} has the format ${format}. Through Unity Catalog, Driftline reads ${FORMATS.join(', ')}.`;
    throw new DriftlineError('unsupported_table', message);
  }
  if (format && location && LOCATION.test(location) && !VIEWS.includes(type)) return { format, location };
  const message = `${label} has the type ${type}, and its catalog names no files for it. Write its rows to a table, and name that.`;
  throw new DriftlineError('table_is_view', message);
}
