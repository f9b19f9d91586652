import { inspect } from 'node:util';
import { problemOf } from '#model';
import { paintFor, printable, type Paint } from '#report';
import { ProgressLine } from './progress-line.js';

export const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug'] as const;

export interface GlobalOptions {
  json?: boolean;
  config?: string;
  store?: string;
  color?: boolean;
  loglevel: (typeof LOG_LEVELS)[number];
}

/** Where a command's output goes: one report on stdout, and progress and errors on stderr. */
export class Terminal {
  private readonly paint: Paint;
  private line: ProgressLine | undefined;

  constructor(
    readonly options: GlobalOptions,
    readonly signal: AbortSignal,
  ) {
    this.paint = paintFor(options.color ?? (process.stdout.isTTY && process.stdout.hasColors()) ?? false);
  }

  /** `document` under --json, else the lines of `text`. */
  report(document: object, text: (paint: Paint) => string[]): void {
    this.write(`${this.options.json ? JSON.stringify(document, null, 2) : text(this.paint).join('\n')}\n`);
  }

  write(text: string): void {
    this.endProgress();
    process.stdout.write(text);
  }

  /** As `write`, for output that may be larger than memory. */
  writeInTurn(text: string): Promise<void> {
    return new Promise((resolve) => process.stdout.write(text, () => resolve()));
  }

  /** A remark for which stdout's format has no place. */
  note(text: string): void {
    if (this.options.loglevel !== 'silent') process.stderr.write(`${printable(text)}\n`);
  }

  warn(text: string): void {
    this.endProgress();
    if (!['silent', 'error'].includes(this.options.loglevel)) process.stderr.write(`warning  ${printable(text)}\n`);
  }

  /**
   * Says what is being worked on: in one line on a terminal, and as a line of its own at the level `debug`. `soFar` is
   * asked whenever the terminal's line is drawn.
   */
  progress(text: string, soFar?: () => string): void {
    if (this.options.loglevel === 'debug') process.stderr.write(`${printable(text)}\n`);
    if (this.options.loglevel === 'info')
      (this.line ??= ProgressLine.on(process.stderr, this.signal))?.show(text, soFar);
  }

  endProgress(): void {
    this.line?.end();
  }

  fail(error: unknown): void {
    const problem = problemOf(error);
    const { json, loglevel } = this.options;
    if (json) this.report({ reportVersion: 1, status: 'error', error: problem }, () => []);
    if (loglevel === 'silent') return;
    const bug = problem.code === 'internal' ? ' This is a bug in Driftline; --loglevel debug shows where.' : '';
    process.stderr.write(`${this.paint.red('error')}  ${printable(problem.message)}${bug}\n`);
    if (loglevel === 'debug') process.stderr.write(`${inspect(error)}\n`);
  }
}
