import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';

test.each(['api', 'worker', 'alerter'])('nest start %s runs that role alone', async (role) => {
  // Other suites are using the build, so Nest compiles one empty file and starts what is there.
  const compilerOptions = { outDir: join(projectRoot, 'dist'), rootDir: '.', lib: ['es5'], types: [] };
  const folder = tempFolder({ 'tsconfig.json': JSON.stringify({ compilerOptions }), 'empty.d.ts': '' });
  const start = ['start', role, '--no-shell', '--path', relative(projectRoot, join(folder, 'tsconfig.json'))];
  const nest = spawn(join(projectRoot, 'node_modules/.bin/nest'), [...start, '--', '--port', '0', '--store', folder], {
    cwd: projectRoot,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(nest, 'close');
  try {
    const { value: line } = await createInterface(nest.stdout)[Symbol.asyncIterator]().next();
    expect(line).toContain(`Driftline (${role}) is listening on `);
    const url = line.split(' ').at(-1);
    expect(await (await fetch(`${url}/readyz`)).json()).toEqual({ status: 'ok' });
    expect((await fetch(`${url}/v1/runs`)).status).toBe(role === 'api' ? 200 : 404);
  } finally {
    nest.kill();
    await closed;
  }
});
