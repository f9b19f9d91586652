import { spawnSync } from 'node:child_process';
import { describeIf, describeShared, projectRoot, shared } from '../support/needs.js';

describeIf(process.env.CI, 'CI', 'the field cases', () => {
  describeShared('on the built command', () => {
    test('all hold', () => {
      const { stdout, stderr, status } = spawnSync(process.execPath, [shared('field/run.mjs')], {
        cwd: projectRoot,
        encoding: 'utf8',
      });

      expect(stdout + stderr).toMatch(/^([1-9]\d*) of \1 hold\./);
      expect(status).toBe(0);
    }, 900_000);
  });
});
