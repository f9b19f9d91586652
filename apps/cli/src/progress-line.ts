import type { WriteStream } from 'node:tty';
import yoctoSpinner, { type Spinner } from 'yocto-spinner';
import { printable } from '#report';
import { watchMeters, type Readings } from '#storage';

/** Work that ends sooner shows no progress. */
const DELAY_MS = 400;
const REFRESH_MS = 100;

/** One line on a terminal that says what is being done and how far it is. It is wiped when it ends, or on `signal`. */
export class ProgressLine {
  private readonly read = watchMeters();
  private doing = '';
  private soFar: (() => string) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private spinner: Spinner | undefined;

  /** Undefined where a line could not be wiped, or would end up in a log. */
  static on(stream: WriteStream, signal: AbortSignal): ProgressLine | undefined {
    const isInteractive = stream.isTTY && process.env.TERM !== 'dumb' && !('CI' in process.env);
    return isInteractive ? new ProgressLine(stream, signal) : undefined;
  }

  private constructor(
    private readonly stream: WriteStream,
    private readonly signal: AbortSignal,
  ) {
    // A second Ctrl-C kills the process, so the cursor comes back at the first.
    signal.addEventListener('abort', () => this.end(), { once: true });
  }

  show(doing: string, soFar?: () => string): void {
    this.soFar = soFar;
    this.doing = printable(doing);
    if (this.timer || this.signal.aborted) return;
    const began = Date.now();
    this.timer = setInterval(() => this.draw(Date.now() - began), REFRESH_MS).unref();
  }

  end(): void {
    clearInterval(this.timer);
    this.spinner?.stop();
    this.timer = this.spinner = undefined;
  }

  private draw(elapsedMs: number): void {
    if (elapsedMs < DELAY_MS) return;
    const own = this.soFar ? [printable(this.soFar())] : [];
    const figures = [...own, ...figuresOf(this.read()), `${Math.floor(elapsedMs / 1000)} s`].map(
      (figure) => ` · ${figure}`,
    );
    // The spinner takes two columns, and a line that wraps could not be wiped for sure.
    const room = (this.stream.columns || 80) - 3;
    const text = fit(fit(this.doing, Math.max(room - figures.join('').length, room / 3)) + figures.join(''), room);
    // yocto-spinner draws a new text at once, even before it has started, and then does not wipe it.
    if (this.spinner) this.spinner.text = text;
    else this.spinner = yoctoSpinner({ stream: this.stream, text, handleSignals: false }).start();
  }
}

function figuresOf({ transfers, query }: Readings): string[] {
  const megabytes = (bytes: number): string => Math.round(bytes / 1e6).toLocaleString('en-US');
  return [
    ...transfers
      .filter(({ total }) => total >= 1e6)
      .map(({ kind, done, total }) => `${kind} ${megabytes(done)} of ${megabytes(total)} MB`),
    ...(query === undefined ? [] : [`query ${Math.floor(100 * query)}%`]),
  ];
}

/** Cuts out the middle, as the end says how many are done. */
function fit(text: string, columns: number): string {
  const marks = Array.from(text);
  if (marks.reduce((sum, mark) => sum + widthOf(mark), 0) <= columns) return text;
  const half = (some: string[]): string[] => {
    let used = 0;
    return some.filter((mark) => (used += widthOf(mark)) <= (columns - 1) / 2);
  };
  return [...half(marks), '…', ...half(marks.toReversed()).toReversed()].join('');
}

/** At most. No character before U+1100 is wide. */
const widthOf = (mark: string): number => (mark < '\u1100' || mark === '…' ? 1 : 2);
