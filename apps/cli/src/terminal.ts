import { inspect } from 'node:util';
import yoctoSpinner, { type Spinner } from 'yocto-spinner';
import { problemOf } from '#model';
import { paintFor, printable, type Paint } from '#report';

export const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug'] as const;

export interface GlobalOptions {
  json?: boolean;
  config?: string;
  store?: string;
  color?: boolean;
  loglevel: (typeof LOG_LEVELS)[number];
}

/** Work that ends sooner shows no progress. */
const PROGRESS_DELAY_MS = 400;

/** Where a command's output goes: one report on stdout, and progress and errors on stderr. */
export class Terminal {
  private readonly paint: Paint;
  private spinner: Spinner | undefined;
  private delay: NodeJS.Timeout | undefined;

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

  /** Says what is being worked on: with a spinner on a terminal, and as a line of its own at the level `debug`. */
  progress(text: string): void {
    if (this.options.loglevel === 'debug') process.stderr.write(`${printable(text)}\n`);
    if (this.options.loglevel !== 'info' || !process.stderr.isTTY) return;
    this.spinner ??= yoctoSpinner({ handleSignals: false });
    this.spinner.text = printable(text);
    this.delay ??= setTimeout(() => this.spinner?.start(), PROGRESS_DELAY_MS);
  }

  endProgress(): void {
    clearTimeout(this.delay);
    this.spinner?.stop();
    this.delay = this.spinner = undefined;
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
