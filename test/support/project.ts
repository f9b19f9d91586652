import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { acceptRun, checkDescribedRun, compareRuns } from '#pipeline';
import { loadConfig } from '#config';
import { connectHistory, resolveRun, type History } from '#history';
import { Run } from '#model';
import { tempFolder } from './folders.js';
import { writeParquet } from './parquet.js';

/** `rows` orders, whose prices are spread evenly from 1 to 100 times `scale`. */
export const orders = (rows: number, scale = 1) =>
  `select i as id, (1 + i * 37 % 100) * ${scale}::double as price from range(${rows}) t(i)`;

/** Rules under which a table that moves by over a tenth warns, and by over a half fails, whatever its history. */
export const FIXED_ROW_COUNT = { rowCount: { warn: '10%', fail: '50%' } };

const opened: History[] = [];

afterEach(async () => {
  for (const history of opened.splice(0)) await history.close();
});

/** A folder with a config, a history and a pipeline `shop`, which is checked in this process. Run n has the id `n`. */
export async function newProject(databaseUrl: string, config: object = {}) {
  const folder = tempFolder();
  const history = await connectHistory({ store: join(folder, '.driftline'), databaseUrl });
  opened.push(history);
  const configure = (settings: object) => writeFileSync(join(folder, 'driftline.yaml'), stringify(settings));
  configure(config);
  const context = async () => ({ history, config: await loadConfig(join(folder, 'driftline.yaml')) });
  const find = (id: string | number) => history.read((db) => resolveRun(db, `shop/${id}`, 'default'));
  let day = 0;

  return {
    folder,
    history,
    configure,
    context,
    find,
    /** Each node is a query, which is written to `NAME.parquet` first, or a description that may hold a `query`. */
    async run(this: void, nodes: Record<string, any>, fields: object = {}) {
      const described = [];
      for (const [name, given] of Object.entries(nodes)) {
        const { query, ...node } = typeof given === 'string' ? { query: given } : given;
        if (query) await writeParquet(join(folder, `${name}.parquet`), query);
        described.push({ name, table: `${name}.parquet`, ...node });
      }
      const startedAt = new Date(Date.UTC(2026, 0, ++day)).toISOString();
      const run = Run.parse({ pipeline: 'shop', id: String(day), startedAt, nodes: described, ...fields });
      return checkDescribedRun(await context(), { run, baseFolder: folder });
    },
    compare: async (from: number, to: number, node?: string) =>
      compareRuns(await context(), await find(from), await find(to), node),
    accept: async (id: string | number) => acceptRun(history, await find(id), await context()),
    storedFiles(this: void) {
      const root = history.snapshots.root;
      return existsSync(root) ? readdirSync(root, { recursive: true }).filter((path) => path.length > 2) : [];
    },
  };
}

/** A report's findings as `fail orders rowCount`. */
export const findingsOf = ({ findings }: { findings: { severity: string; node: string; rule: string }[] }) =>
  findings.map(({ severity, node, rule }) => `${severity} ${node} ${rule}`);
