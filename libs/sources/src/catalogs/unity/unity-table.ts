import { z } from 'zod';
import type { CatalogClient } from '../client.js';

// As in Unity Catalog's api/all.yaml. The open-source server writes null where Databricks leaves a field out.
export const TableInfo = z.object({
  table_id: z.string().nullish(),
  table_type: z.string(),
  data_source_format: z.string().nullish(),
  storage_location: z.string().nullish(),
  properties: z.record(z.string(), z.string().nullable()).nullish(),
  columns: z
    .array(z.object({ name: z.string(), position: z.int().nullish(), partition_index: z.int().nullish() }))
    .nullish(),
  /** Only Databricks gives it. */
  metastore_id: z.string().nullish(),
});
export type TableInfo = z.infer<typeof TableInfo>;

/** What the requests about one table need. */
export interface UnityTable {
  client: CatalogClient;
  about: string[];
  /** The path of the API under the client's URL. */
  api: string;
  /** The table's path in the Delta API (api/delta.yaml), which older servers lack. */
  deltaPath: string;
  id: string;
  location: string;
}
