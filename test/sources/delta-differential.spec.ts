import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  expectKeyedCounts,
  expectMultisetCounts,
  expectWritersRows,
  type RandomHistory,
} from '../support/differential.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';

const { TEST_DELTALAKE_PYTHON, TEST_DELTA_SEED = '1' } = process.env;

describeIf(TEST_DELTALAKE_PYTHON, 'deltalake', 'random histories that delta-rs wrote', () => {
  describe.each(['scalars', 'nested', 'text-partitions', 'typed-partitions'])(
    `%s, seed ${TEST_DELTA_SEED}`,
    (shape) => {
      let folder: string;
      let history: RandomHistory;
      const at = (version: number) => ({
        reference: join(folder, `table@v${version}`),
        reported: { version },
        rowsFile: join(folder, `v${version}.parquet`),
      });

      beforeAll(async () => {
        folder = tempFolder();
        const script = join(projectRoot, 'test/support/delta-history.py');
        const { stdout } = await promisify(execFile)(TEST_DELTALAKE_PYTHON!, [script, folder, shape, TEST_DELTA_SEED]);
        history = JSON.parse(stdout) as RandomHistory;
      });

      test('every version has the rows that delta-rs reads', () => expectWritersRows(history, at));

      test('every diff by key has the counts of those rows', () => expectKeyedCounts(history, at));

      test('every diff without a key has the counts of those rows', () => expectMultisetCounts(history, at));
    },
  );
});
