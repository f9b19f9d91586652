// Runs the built command with this script's arguments, and saves the bytecode of all that it compiled.
import { writeFileSync } from 'node:fs';
import launch from '../dist/bin/driftline.js';

process.on('exit', () => writeFileSync(launch.bytecodeFile, launch.script.createCachedData()));
