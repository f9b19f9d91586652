import type { Connection } from '#query';
import type { QueryEngine } from '../query-engine.js';
import { streamValues } from './cell.js';
import { headOf } from './shortcuts/cut.js';
import { search } from './shortcuts/search.js';
import { hasUniqueKeys } from './shortcuts/unique-keys.js';
import { Workspace } from './workspace.js';
import { writeSide } from './write-differences.js';

export const duckdb: QueryEngine = {
  name: 'duckdb',
  title: 'DuckDB',
  isLocal: true,
  can: { exportRows: true },
  passingFaults: [],
  with: (local, work) => Workspace.with(local, (workspace) => work(Object.assign(workspace, extrasOf(workspace)))),
};

function extrasOf(workspace: Workspace): Pick<Connection, 'shortcuts' | 'exporter'> {
  const { engine } = workspace;
  return {
    shortcuts: {
      search: (...asked) => search(workspace, ...asked),
      hasUniqueKeys: (...asked) => hasUniqueKeys(engine, ...asked),
      head: (table, rows) => table.relation(headOf({ files: table.files, spans: [] }, rows)),
    },
    exporter: { stream: (query) => streamValues(engine, query), writeSide: (...asked) => writeSide(engine, ...asked) },
  };
}
