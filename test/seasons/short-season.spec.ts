import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describeIf, describeShared, projectRoot } from '../support/needs.js';

describeIf(process.env.CI, 'CI', 'a short season', () => {
  describeShared('over real flights, with no config', () => {
    test('is quiet on healthy days, and names the node and column of each fault', async () => {
      const args = ['bench/seasons/run.js', 'test/seasons/short-flights.js'];
      const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: projectRoot });
      const lines = stdout.trim().split('\n');

      expect(lines.filter((line) => /^2013.* (?!ok$)|MISSED|WRONG/.test(line))).toEqual([]);
      expect(JSON.parse(lines.at(-1) ?? '')).toMatchObject({ healthyRuns: 9, noisyRuns: 0, faults: 5, column: 5 });
    }, 300_000);
  });
});
