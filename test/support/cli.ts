import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { projectRoot } from './needs.js';

export const bin = join(projectRoot, 'dist/bin/driftline.js');

export interface Place {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** Starts the built command, with none of this shell's Driftline settings, nor its certificates, which slow Node's start. */
export function start(args: string[], { cwd, env }: Place = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^DRIFTLINE_|^NODE_EXTRA_CA_CERTS$/.test(name));
  return spawn(process.execPath, [bin, ...args], { cwd, env: { ...Object.fromEntries(inherited), ...env } });
}

export async function driftline(args: string[], place: Place = {}) {
  const child = start(args, place);
  const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return {
    exit: exit as number,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}
