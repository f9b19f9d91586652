import { nodeConfigOf, type Config } from '#config';
import { listed } from '#model';
import type { ReachedTable } from '#sources';
import type { DescribedRun, ReadOptions } from './described-run.js';

const MAX_COPIED_BYTES = 2 ** 30;

/** The tables, by node, that a project's own connection reaches. A check copies a large one only if the config says so. */
export function serverTables(
  tables: [string, ReachedTable][],
  { config, pipeline, purpose }: { config: Config; pipeline: string } & ReadOptions,
): Required<Pick<DescribedRun, 'references' | 'notes'>> {
  const isLeftOut = ([node, { bytes = 0 }]: [string, ReachedTable]): boolean =>
    purpose === 'history' &&
    bytes > MAX_COPIED_BYTES &&
    (nodeConfigOf(config, pipeline, node).snapshot ?? 'auto') === 'auto';
  const large = tables.filter(isLeftOut).map(([node]) => node);
  const note = `The rows of ${listed(large)} are not checked, as each holds or reads over 1 GB. To check one, set its node's "snapshot" to "profile" or "copy".`;
  return {
    references: new Map(tables.filter((table) => !isLeftOut(table)).map(([node, { reference }]) => [node, reference])),
    notes: large.length > 0 ? [note] : [],
  };
}
