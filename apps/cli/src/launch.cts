#!/usr/bin/env node
// Runs one of the command's bundles with the bytecode that `tools/bundle-command.js` left beside it.
// It is CommonJS, since Node takes 20 ms to set up its loader of modules.
import fs = require('node:fs');
import modules = require('node:module');
import path = require('node:path');
import vm = require('node:vm');

const bundle = path.join(__dirname, process.argv[2] === 'diff' ? 'diff.cjs' : 'every-command.cjs');
// V8 checks only its own version, and can crash on bytecode from another build of it. Without any, it compiles the source.
const bytecodeFile = `${bundle}.${process.version}-${process.platform}-${process.arch}.bytecode`;
const script = new vm.Script(fs.readFileSync(bundle, 'latin1'), {
  filename: bundle,
  cachedData: fs.existsSync(bytecodeFile) ? fs.readFileSync(bytecodeFile) : undefined,
});
const packageFile = path.join(__dirname, '../../package.json');
script.runInThisContext()(modules.createRequire(packageFile), packageFile);

export = { script, bytecodeFile };
