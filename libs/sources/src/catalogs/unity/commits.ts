import { z } from 'zod';
import { codeOf } from '#model';
import type { CommitTail } from '../catalog.js';
import { CatalogError } from '../client.js';
import type { TableInfo, UnityTable } from './unity-table.js';

const FEATURES = ['delta.feature.catalogManaged', 'delta.feature.catalogOwned-preview'];

const Version = z.int().nonnegative();
const FileName = z.string().regex(/^[\w-][\w.-]*$/);

const LoadedTable = z.object({
  metadata: z.object({ 'table-uuid': z.string() }),
  commits: z.array(z.object({ version: Version, 'file-name': FileName, 'file-size': z.int() })).nullish(),
  'latest-table-version': z.int(),
});

const CommitPage = z.object({
  commits: z.array(z.object({ version: Version, file_name: FileName, file_size: z.int() })).nullish(),
  latest_table_version: z.int(),
});

/** A table of the type MANAGED need not be one: by default, Databricks commits to those through their files. */
export function managesCommits({ properties }: TableInfo): boolean {
  return FEATURES.some((feature) => /^(supported|enabled)$/i.test(properties?.[feature] ?? ''));
}

/** From the Delta API or, on a server that lacks it, from the one that came before. */
export async function ratifiedCommits(
  table: UnityTable,
  signal?: AbortSignal,
): Promise<{ tail: CommitTail; hasDeltaApi: boolean }> {
  try {
    return { tail: await fromDeltaApi(table, signal), hasDeltaApi: true };
  } catch (error) {
    // Servers answer a path that they do not know with 400, 404, 500 or 501.
    if (!(error instanceof CatalogError) || error.status === undefined || codeOf(error) === 'access_denied')
      throw error;
    const tail = await fromPreviewApi(table, signal).catch((later: unknown) => {
      throw error.status !== 404 && later instanceof CatalogError ? error : later;
    });
    return { tail, hasDeltaApi: false };
  }
}

async function fromDeltaApi({ client, about, deltaPath, id }: UnityTable, signal?: AbortSignal): Promise<CommitTail> {
  const answer = await client.json({ about, path: deltaPath, signal }, LoadedTable);
  if (answer.metadata['table-uuid'] !== id)
    throw client.malformed(about, 'the table was replaced between two requests');
  const commits = (answer.commits ?? []).map((one) => ({
    version: one.version,
    file: one['file-name'],
    bytes: one['file-size'],
  }));
  return tailOf(answer['latest-table-version'], commits);
}

/** A page holds the oldest commits from `start_version` on, in any order. */
async function fromPreviewApi(table: UnityTable, signal?: AbortSignal): Promise<CommitTail> {
  const { client, about, api, id, location } = table;
  const commits: CommitTail['commits'] = [];
  let latest: number | undefined;
  for (let start = 0; start <= (latest ?? 0);) {
    const body = { table_id: id, table_uri: location, start_version: start };
    const page = await client.json({ about, path: `${api}/delta/preview/commits`, body, signal }, CommitPage);
    latest ??= page.latest_table_version;
    const found = (page.commits ?? []).filter(({ version }) => version >= start);
    // The rest have been published.
    if (found.length === 0) break;
    commits.push(...found.map((one) => ({ version: one.version, file: one.file_name, bytes: one.file_size })));
    start = Math.max(...found.map(({ version }) => version)) + 1;
  }
  return tailOf(latest ?? -1, commits);
}

/** Databricks gives -1 until it has ratified a commit. */
const tailOf = (latest: number, commits: CommitTail['commits']): CommitTail =>
  latest < 0 ? { commits } : { latest, commits };
