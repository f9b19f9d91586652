#!/usr/bin/env node
// Runs one of the command's bundles with the bytecode that `tools/bundle-command.js` left beside it.
// It is CommonJS, since Node takes 20 ms to set up its loader of modules.
import fs = require('node:fs');
import modules = require('node:module');
import path = require('node:path');
import vm = require('node:vm');

const bundle = path.join(__dirname, process.argv[2] === 'diff' ? 'diff.cjs' : 'every-command.cjs');
const bytecodeFile = `${bundle}.bytecode`;
// V8 passes over bytecode that another version of Node made, and compiles the source.
const script = new vm.Script(fs.readFileSync(bundle, 'latin1'), {
  filename: bundle,
  cachedData: fs.readFileSync(bytecodeFile),
});
const packageFile = path.join(__dirname, '../../package.json');
script.runInThisContext()(modules.createRequire(packageFile), packageFile);

export = { script, bytecodeFile };
