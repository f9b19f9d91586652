import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { PAGES_FOLDER } from '#config';
import { DriftlineError, messageOf, type SavedView } from '#model';
import { HTML_NAME } from './arguments.js';

const SLOT = /(?<=<script id="saved-view" type="application\/json">)(?=<\/script>)/;

/** Writes a view as one page that needs no other file. */
export async function writeHtml(file: string, view: SavedView): Promise<void> {
  const page = await readFile(join(PAGES_FOLDER, 'report.html'), 'utf8');
  // With no `<` in it, a table's value cannot end the element that holds it.
  const data = JSON.stringify(view).replaceAll('<', '\\u003c');
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, page.split(SLOT).join(data));
  } catch (cause) {
    const message = `Cannot write ${file} (${messageOf(cause)}). Give --html another path.`;
    throw new DriftlineError('output_failed', message, { cause });
  }
}

/**
 * Removes the page that `--html` names, which after a failure would pass for this command's. It reads the words
 * itself, as the parser stops at the first mistake.
 */
export async function removeOldHtml(args: string[]): Promise<void> {
  const options = { html: { type: 'string' }, help: { type: 'boolean', short: 'h' } } as const;
  const { html, help } = parseArgs({ args, options, strict: false }).values;
  // A path that cannot be removed cannot be written either, and that error names it.
  if (!help && typeof html === 'string' && HTML_NAME.test(html)) await rm(html, { force: true }).catch(() => undefined);
}
