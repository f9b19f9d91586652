// Node takes longer to find and compile hundreds of small modules than a small diff takes. So the command is also
// built as one file, from what tsc wrote, with V8's bytecode for the functions that it usually runs. `diff` has a
// second, smaller file to itself.
import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { build, transform } from 'esbuild';

/**
 * The libraries that `diff` and `check` load, native ones aside, and the ES modules with a default export, which a
 * bundle cannot get through `require`. The rest stay packages.
 */
const BUNDLED = [
  '@duckdb/node-api',
  'avsc',
  'bytes',
  'cli-table3',
  'commander',
  'deepmerge',
  'diff',
  'env-paths',
  'escape-string-regexp',
  'fastest-levenshtein',
  'hyparquet',
  'json5',
  'lossless-json',
  'p-limit',
  'p-timeout',
  'picocolors',
  'safe-stable-stringify',
  'tinyglobby',
  'typeorm',
  'yaml',
  'yocto-spinner',
  'zod',
];
const { bin, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist/bin', { recursive: true, force: true });
mkdirSync('dist/bin');
await Promise.all([bundle('every-command'), bundle('diff', [{ name: 'only-diff', setup: onlyDiff }])]);
copyFileSync('dist/apps/cli/src/launch.cjs', bin.driftline);
writeFileSync('dist/bin/package.json', JSON.stringify({ type: 'commonjs' }));
chmodSync(bin.driftline, 0o755);

const folder = mkdtempSync(join(tmpdir(), 'driftline-build-'));
try {
  rehearse('demo', '.');
  rehearse('diff', 'lake/orders@v0', 'lake/orders@v1', '--key', 'id');
} finally {
  rmSync(folder, { recursive: true, force: true });
}

async function bundle(name, plugins = []) {
  const { outputFiles } = await build({
    entryPoints: ['dist/apps/cli/src/main.js'],
    write: false,
    bundle: true,
    format: 'cjs',
    platform: 'node',
    mainFields: ['module', 'main'],
    target: 'node20',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 500,
    plugins: [{ name: 'lean', setup: lean }, ...plugins],
    external: ['@duckdb/node-bindings', ...Object.keys(dependencies).filter((one) => !BUNDLED.includes(one))],
    // Node 20 keeps bytecode only for a plain script, which cannot import. `launch.cts` calls this function.
    supported: { 'dynamic-import': false },
    // It is only ever given to `createRequire`.
    define: { 'import.meta.url': 'packageFile' },
    banner: { js: "(function (require, packageFile) { 'use strict';" },
    footer: { js: '})' },
    logLevel: 'warning',
  });
  // ASCII is read ten times as fast as UTF-8, and esbuild escapes all but regular expressions.
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(`dist/bin/${name}.cjs`, outputFiles[0].text.replaceAll(/[\u0080-\uffff]/g, escape));
}

/** Exit code 1 only says that the tables differ. */
function rehearse(...args) {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('DRIFTLINE_')));
  const keeper = resolve('tools/keep-bytecode.js');
  const { status, stderr } = spawnSync(process.execPath, [keeper, ...args], { cwd: folder, env, encoding: 'utf8' });
  if (status !== (args[0] === 'diff' ? 1 : 0)) throw new Error(`The built command failed on "${args[0]}":\n${stderr}`);
}

function onlyDiff(bundler) {
  bundler.onResolve({ filter: /^\.\/commands\// }, ({ path }) => ({ external: path !== './commands/diff.js' }));
}

function lean(bundler) {
  // Zod's messages in other languages are never used.
  bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
    contents: "export { default as en } from './en.js';",
  }));
  // TypeORM and Nest know a class by its name. Keeping the name of every function would slow the start.
  bundler.onLoad({ filter: /\.js$/ }, async ({ path }) => {
    if (!path.startsWith(resolve('dist'))) return undefined;
    const source = readFileSync(path, 'utf8');
    return { contents: /\bclass\b/.test(source) ? (await transform(source, { keepNames: true })).code : source };
  });
}
