// `npm run schemas`. A test fails when these files are out of date.
import { writeFileSync } from 'node:fs';
import { buildProgram } from '../dist/apps/cli/src/program.js';
import { generatedFiles } from './files.js';

for (const [path, text] of Object.entries(generatedFiles(buildProgram())))
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
