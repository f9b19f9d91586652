import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import { diffTables } from '#diff';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';

interface History {
  versions: { rows: number; columns: string[] }[];
  diffs: {
    left: number;
    right: number;
    addedColumns: string[];
    removedColumns: string[];
    /** Null where a version repeats an id. */
    keyed: { changedByColumn: Record<string, number> } | null;
    /** What the multiset diff leaves out. */
    exclude: string[];
    multiset: object;
  }[];
}

const { TEST_DELTALAKE_PYTHON, TEST_DELTA_SEED = '1' } = process.env;
const EXACT = { rtol: 0, atol: 0 };
const forEach = <Item>(items: Item[], check: (item: Item, index: number) => Promise<void>) =>
  pLimit(3).map(items, check);
const named = (names: string[]) => names.map((name) => ({ name }));

describeIf(TEST_DELTALAKE_PYTHON, 'deltalake', 'random histories that delta-rs wrote', () => {
  describe.each(['scalars', 'nested', 'text-partitions', 'typed-partitions'])(
    `%s, seed ${TEST_DELTA_SEED}`,
    (shape) => {
      let folder: string;
      let history: History;
      const at = (version: number) => join(folder, `table@v${version}`);

      beforeAll(async () => {
        folder = tempFolder();
        const script = join(projectRoot, 'test/support/delta-history.py');
        const { stdout } = await promisify(execFile)(TEST_DELTALAKE_PYTHON!, [script, folder, shape, TEST_DELTA_SEED]);
        history = JSON.parse(stdout) as History;
      });

      test('every version has the rows that delta-rs reads', async () => {
        expect(history.versions.length).toBeGreaterThan(10);
        await forEach(history.versions, async ({ rows, columns }, version) => {
          expect(await diffTables(join(folder, `v${version}.parquet`), at(version), EXACT)).toMatchObject({
            error: null,
            status: 'identical',
            right: { version, rows, columns: named(columns) },
            rows: { unchanged: rows },
          });
        });
      });

      test('every diff by key has the counts of those rows', async () => {
        const diffs = history.diffs.filter(({ keyed }) => keyed);
        expect(diffs.length).toBeGreaterThan(8);
        await forEach(diffs, async ({ left, right, addedColumns, removedColumns, keyed }) => {
          const diff = await diffTables(at(left), at(right), { ...EXACT, key: ['id'] });
          expect(diff).toMatchObject({
            error: null,
            left: { version: left },
            right: { version: right },
            schema: { added: named(addedColumns), removed: named(removedColumns) },
            rows: { mode: 'keyed', ...keyed },
          });
          expect(diff.rows!.changedByColumn).toEqual(keyed!.changedByColumn);
        });
      });

      test('every diff without a key has the counts of those rows', async () => {
        await forEach(history.diffs, async ({ left, right, exclude, multiset }) => {
          expect(await diffTables(at(left), at(right), { ...EXACT, exclude })).toMatchObject({
            error: null,
            left: { version: left },
            right: { version: right },
            rows: { mode: 'multiset', ...multiset },
          });
        });
      });
    },
  );
});
