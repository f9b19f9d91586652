import type { SavedCheck } from '#datasets';
import { rankOf, runLabel, Severity } from '#model';
import { aligned, indented, printable, runDiffMarkdown, runDiffText, spaced, type Paint } from '#report';
import { usage } from './arguments.js';
import { writeHtml } from './html-file.js';
import type { Terminal } from './terminal.js';

interface Flags {
  html?: string;
  format?: string;
  failOn?: Severity;
}

/** Prints what `check --json` or `compare --json` saved, and gives the exit code for `failOn`. */
export async function printSavedCheck(terminal: Terminal, report: SavedCheck, flags: Flags): Promise<number> {
  const { html, format = 'text', failOn = 'fail' } = flags;
  if (format.includes('csv')) throw usage('A saved check has no CSV. Use --format text, json or markdown');
  if (html !== undefined) await writeHtml(html, { kind: 'run', report, profiles: [] });
  const others = report.otherRuns ?? [];
  terminal.report(report, (paint) => {
    if (format === 'json') return [JSON.stringify(report, null, 2)];
    if (format === 'markdown') return [runDiffMarkdown(report, others)];
    return spaced(runDiffText(report, paint), otherRunLines(others, paint));
  });
  const newest = new Map(
    [...others, { ...report.run, status: report.status }].map((run) => [run.pipeline, run.status]),
  );
  const codes = [...newest.values()].map((status) =>
    status === 'error' ? 2 : Number(rankOf(Severity.safeParse(status).data) >= rankOf(failOn)),
  );
  return Math.max(...codes);
}

export function otherRunLines(runs: NonNullable<SavedCheck['otherRuns']>, paint: Paint): string[] {
  const lines = aligned(runs.map((run) => [runLabel(run), run.status, run.summary].map(printable)));
  return runs.length > 0 ? [paint.bold('Also checked'), ...indented(lines)] : [];
}
