import { loadConfig } from '#config';
import { Engine } from '#engine';
import { codeOf, DEFAULT_ENVIRONMENT, type Page, type SnapshotSummary } from '#model';
import { snapshotsText, versionsText } from '#report';
import { resolveLocation } from '#storage';
import { namesServer, pinTable, underName, versionedReference } from '#sources';
import type { Terminal } from '../terminal.js';

interface LogOptions {
  limit: number;
  cursor?: string;
  environment?: string;
}

export default async function log(terminal: Terminal, table: string, given: LogOptions): Promise<number> {
  const options = { ...given, limit: Math.max(given.limit, 1) };
  const config = await loadConfig(terminal.options.config);
  await Engine.with({ signal: terminal.signal, config }, async (engine) => {
    const versioned = await versionedReference(engine, table);
    if (versioned) {
      const { versions, uri, choice, name, entry } = versioned;
      const page = await underName(name, versions.list(engine, uri, choice, options, entry));
      terminal.report(page, (paint) => versionsText(page, paint));
    } else {
      const page = await snapshotsOf(terminal, engine, table, options);
      terminal.report(page, (paint) => snapshotsText(page, paint));
    }
  });
  return 0;
}

async function snapshotsOf(
  terminal: Terminal,
  engine: Engine,
  table: string,
  options: LogOptions,
): Promise<Page<SnapshotSummary>> {
  const { connectHistory, hasHistory, listSnapshots } = await import('#history');
  const { environment = DEFAULT_ENVIRONMENT } = options;
  const { store } = terminal.options;
  async function pageAt(uri: string): Promise<Page<SnapshotSummary>> {
    if (!hasHistory({ store })) return { items: [], next: null };
    const history = await connectHistory({ store });
    return history.read((db) => listSnapshots(db, { uri, environment }, options)).finally(() => history.close());
  }
  try {
    return await pageAt((await pinTable(engine, table)).uri);
  } catch (error) {
    // Snapshots outlive their table.
    const page =
      codeOf(error) === 'table_not_found' && !namesServer(table) && (await pageAt(resolveLocation('.', table)));
    if (page && page.items.length > 0) return page;
    throw error;
  }
}
