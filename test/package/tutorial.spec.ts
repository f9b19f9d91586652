import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { marked, type Tokens } from 'marked';
import { npmFile } from '../../bench/seasons/packages.js';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';

const { TEST_DBT, TEST_REGISTRY } = process.env;

describeIf(TEST_DBT && TEST_REGISTRY, "dbt and npm's registry", 'the tutorial', () => {
  const cwd = tempFolder();

  test('prints what it shows', () => {
    const [setUp, ...blocks] = marked
      .lexer(readFileSync(join(projectRoot, 'docs/tutorial.md'), 'utf8'))
      .filter((token): token is Tokens.Code => token.type === 'code');
    // The set-up installs dbt and the data, which the tests already have.
    const version = /vega-datasets@(\S+)/.exec(setUp!.text)![1]!;
    cpSync(join(projectRoot, /cd (\S+)/.exec(setUp!.text)![1]!), cwd, { recursive: true });
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(dirname(npmFile('vega-datasets', version, 'data')), join(cwd, 'node_modules/vega-datasets'));
    symlinkSync(join(projectRoot, 'dist/bin/driftline.js'), join(cwd, 'driftline'));
    const env = { ...process.env, PATH: [cwd, dirname(TEST_DBT!), process.env.PATH].join(delimiter) };

    // As the tutorial says, the usual range depends on the clock. So does the ratio to it.
    const byClock = /about 5,[123]00 times|usually 5[\d.]+ to 5[\d.]+/g;
    const plain = (output: string) => output.replaceAll(/\s+/g, ' ').replaceAll(byClock, '');
    let printed = '';
    const untrue = [];
    for (const { lang, text } of blocks) {
      if (lang === 'text' && !plain(printed).includes(plain(text))) untrue.push({ text, printed });
      for (const line of lang === 'sh' ? text.split('\n').filter((one) => one !== 'driftline serve') : []) {
        const { status, stdout, stderr } = spawnSync('bash', ['-ec', line], { cwd, env, encoding: 'utf8' });
        printed = stdout;
        expect({ line, status, stderr }).toEqual({ line, status: line.includes('exits 1') ? 1 : 0, stderr: '' });
      }
    }
    expect(untrue).toEqual([]);
    expect(printed.match(/ (ok|fail|warn)\b/g)).toEqual([' ok', ' fail', ' ok', ' fail', ' ok', ' ok']);
  }, 400_000);
});
