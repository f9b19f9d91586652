import { existsSync } from 'node:fs';
import { DriftlineError } from '#model';
import { reviewMarkdown, reviewText } from '#report';
import { reviewChange, type Change } from '#review';
import { writeHtml } from '../html-file.js';
import type { Terminal } from '../terminal.js';

interface ReviewFlags {
  base?: string;
  html?: string;
  format?: 'text' | 'markdown';
  memoryLimit?: string;
}

const EXIT_CODES = { unchanged: 0, changed: 1, unknown: 2 };

export default async function review(terminal: Terminal, sides: string[], flags: ReviewFlags): Promise<number> {
  const { base, html, format, memoryLimit } = flags;
  terminal.progress('Reading the two sides');
  const report = await reviewChange(changeOf(sides, base), {
    config: terminal.options.config,
    memoryLimit,
    signal: terminal.signal,
    onProgress: (node, done, total) => terminal.progress(`Reviewing ${node} (${done + 1} of ${total})`),
  });
  if (html !== undefined) await writeHtml(html, { kind: 'review', report });
  terminal.report(report, (paint) => (format === 'markdown' ? [reviewMarkdown(report)] : reviewText(report, paint)));
  return EXIT_CODES[report.status];
}

function changeOf([first, second, third]: string[], base: string | undefined): Change {
  if (base !== undefined && second === undefined) return { base, branch: first ?? '.' };
  if (base === undefined && first !== undefined && third === undefined) {
    const [, left, right] = /^([^:/\\]+):([^:/\\]+)$/.exec(first) ?? [];
    if (left && right && !existsSync(first)) return { environments: [left, right], project: second };
    if (second !== undefined) return { base: first, branch: second };
  }
  throw new DriftlineError(
    'invalid_option',
    'A review needs two sides. Write "review --base PATH" in a dbt project, "review prod:dev" in a SQLMesh project, ' +
      'or "review BASE BRANCH" with two run descriptions.',
  );
}
