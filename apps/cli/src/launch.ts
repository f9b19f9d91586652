#!/usr/bin/env node
// Runs one of the command's bundles with the bytecode that `tools/bundle-command.js` left beside it.
// An `import` of a built-in would load every part of it that Node otherwise leaves until it is used.
const { readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { Script } = process.getBuiltinModule('node:vm');

const require = createRequire(import.meta.url);
const bundle = require.resolve(process.argv[2] === 'diff' ? './diff.cjs' : './every-command.cjs');
export const bytecodeFile = `${bundle}.bytecode`;

/** V8 passes over bytecode that another version of Node made, and compiles the source. */
export const script = new Script(readFileSync(bundle, 'latin1'), {
  filename: bundle,
  cachedData: readFileSync(bytecodeFile),
});
script.runInThisContext()(require, import.meta.url);
