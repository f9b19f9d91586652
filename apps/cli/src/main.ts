import { CommanderError } from 'commander';
import { DriftlineError } from '#model';
import { usage } from './arguments.js';
import { removeOldHtml } from './html-file.js';
import { stopWaitingForStoresOn } from '#storage';
import { buildProgram } from './program.js';
import { Terminal } from './terminal.js';

const SIGNAL_EXIT_CODES = { SIGINT: 130, SIGTERM: 143 };

const interruption = new AbortController();
stopWaitingForStoresOn(interruption.signal);
for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES)) {
  // Once only: the first signal stops the work and cleans up, a second one kills.
  process.once(signal, () =>
    interruption.abort(new DriftlineError('interrupted', `Stopped by ${signal}.`, { cause: exitCode })),
  );
}
// A reader such as `head` may leave before the report ends. The verdict still sets the exit code.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const program = buildProgram(async (command, ...args) => {
  const terminal = new Terminal(program.opts(), interruption.signal);
  process.exitCode = await command(terminal, ...args).finally(() => terminal.endProgress());
});

removeOldHtml(process.argv.slice(2))
  .then(() => program.parseAsync())
  .catch((error: unknown) => {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    // Parsing may have stopped before it reached --json.
    const terminal = new Terminal({ ...program.opts(), json: process.argv.includes('--json') }, interruption.signal);
    const cause =
      interruption.signal.aborted && (error as Error).name === 'AbortError' ? interruption.signal.reason : error;
    terminal.fail(error instanceof CommanderError ? usageError(error) : cause);
    process.exitCode = interruption.signal.aborted ? Number(interruption.signal.reason.cause) : 2;
  });

function usageError({ code, message }: CommanderError): DriftlineError {
  const cause = code === 'commander.help' ? 'Name a command' : message.replace(/^error: /, '').replace('\n', ' ');
  return usage(`${cause.replace(/\.$/, '')}. "driftline --help" lists commands and options`);
}
