import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { marked, type Tokens } from 'marked';
import { tempFolder } from '../support/folders.js';
import { describeIf, projectRoot } from '../support/needs.js';

const INSTALL_MS = 900_000;

const blocksOf = (language: string) =>
  marked
    .lexer(readFileSync(join(projectRoot, 'README.md'), 'utf8'))
    .filter((token): token is Tokens.Code => token.type === 'code' && token.lang === language)
    .map((token) => token.text);

const PROGRAM = `
  import { checkRun, diffTables, openHistory, type RunDiff, type TableDiff } from 'driftline';
  const diff: TableDiff = await diffTables('lake/orders@v0', 'lake/orders@v1', { key: ['id'] });
  const run: RunDiff = await checkRun('demo');
  const history = await openHistory();
  console.log(diff.rows?.added, run.status, (await history.latestRun('demo'))?.run.id === run.run.id);
  await history.close();
  // @ts-expect-error The options are typed.
  export const mistake = () => diffTables('a', 'b', { mode: 'sideways' });`;

describeIf(process.env.TEST_REGISTRY, "npm's registry", 'the package, outside the checkout', () => {
  const home = tempFolder();
  const [clone, prefix] = [join(home, 'clone'), join(home, 'prefix')];
  // As a user's shell: npm's own variables and its additions to the path would lead back into this checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(DRIFTLINE_|npm_|INIT_CWD|NODE_ENV)/.test(name));
  const path = process.env.PATH!.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [join(prefix, 'bin'), ...path].join(delimiter),
    npm_config_registry: process.env.npm_config_registry,
    npm_config_prefix: prefix,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  const start = (script: string, cwd: string) => spawn('bash', ['-ec', script], { cwd, env, detached: true });

  async function shell(script: string, cwd: string, expectedExit = 0) {
    const child = start(script, cwd);
    const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    if (exit !== expectedExit) throw new Error(`${script} exited with ${exit}:\n${stdout}${stderr}`);
    return stdout;
  }

  /** Starts a server on a free port, and gives the statuses of its page, that page's script, the file diff and the API. */
  async function statusesOf(command: string, cwd: string) {
    const child = start(`${command} --port 0`, cwd);
    const ended = Promise.all([text(child.stderr), once(child, 'exit')]);
    try {
      for await (const line of createInterface(child.stdout)) {
        const [url] = /http:\/\/[\d.:]+\d/.exec(line) ?? [];
        if (url === undefined) continue;
        const [script] = /assets\/[^"]+\.js/.exec(await (await fetch(url)).text())!;
        const parts = ['', script, 'file-diff.html', 'v1/pipelines'];
        return await Promise.all(parts.map(async (part) => (await fetch(`${url}/${part}`, { method: 'HEAD' })).status));
      }
      throw new Error(`${command} ended: ${(await ended)[0]}`);
    } finally {
      if (child.exitCode === null) process.kill(-child.pid!, 'SIGINT');
      await ended;
    }
  }

  async function expectToWork(install: string) {
    const project = mkdtempSync(join(home, 'project-'));
    writeFileSync(join(project, 'package.json'), '{"type": "module"}');
    await shell(`npm install typescript@6 @types/node@20 && ${install}`, project);
    expect(await shell('npx driftline demo', project)).toContain('The cause is raw_orders');
    const demo = join(project, 'driftline-demo');
    expect(await shell('npx driftline check demo --html run.html', demo, 1)).toContain('FAIL');
    expect(await shell('npx driftline diff lake/orders@v0 lake/orders@v1 --key id', demo, 1)).toContain('400 added');
    expect(await statusesOf('npx driftline serve', demo)).toEqual([200, 200, 200, 200]);
    writeFileSync(join(demo, 'use.ts'), PROGRAM);
    const compile = 'npx tsc --strict --module nodenext --target es2023 --types node use.ts';
    expect(await shell(`${compile} && node use.js`, demo)).toBe('400 fail true\n');
  }

  // Node takes minutes to remove so many files.
  afterAll(() => shell('rm -rf ./*', home), INSTALL_MS);

  beforeAll(async () => {
    const isSource = (from: string) => !/^(node_modules|\.git|driftline-demo.*)$/.test(relative(projectRoot, from));
    mkdirSync(join(prefix, 'lib'), { recursive: true });
    cpSync(projectRoot, clone, { recursive: true, filter: isSource });
    await shell(
      'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm all',
      clone,
    );
    symlinkSync(join(projectRoot, 'node_modules'), join(clone, 'node_modules'));
  });

  test(
    "the README's commands do what it says",
    async () => {
      // `npm ci` and `npm test` are what led here, so the copy has what they made.
      const lines = blocksOf('sh').flatMap((block) =>
        block.split(/\n| && /).filter((line) => !/^npm (ci|test)$/.test(line)),
      );
      let [cwd, printed] = [clone, ''];
      const servers = [];
      for (const line of lines) {
        const [command, remark = ''] = line.split(/ +# /) as [string, string?];
        if (command.startsWith('cd ')) cwd = join(cwd, command.slice(3));
        else if (command.includes('serve')) servers.push(await statusesOf(command, cwd));
        else printed += await shell(command, cwd, Number(/exits (\d)/.exec(remark)?.[1] ?? 0));
      }
      expect(servers.flat()).toEqual(Array(8).fill(200));
      const plain = (output: string) => output.replaceAll(/demo\/\S+/g, 'RUN').replaceAll(/\s+/g, ' ');
      for (const paragraph of blocksOf('text').flatMap((block) => block.split('\n\n')))
        expect(plain(printed)).toContain(plain(paragraph));
    },
    INSTALL_MS,
  );

  test(
    'works from the tarball that they installed',
    () => expectToWork('npm link --offline --ignore-scripts driftline'),
    INSTALL_MS,
  );

  test('works from a git URL', () => expectToWork(`npm install git+${pathToFileURL(clone).href}`), INSTALL_MS);
});
