import { WriteStream } from 'node:tty';
import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { jest } from '@jest/globals';
import { Engine, sql } from '#engine';
import { metered, watchMeters } from '#storage';
import { ProgressLine } from './progress-line.js';

const [HIDE, SHOW, WIPE] = ['\u001B[?25l', '\u001B[?25h', '\u001B[1G\u001B[0K'];

function newTerminal(isTTY = true) {
  const written: string[] = [];
  const stream = Object.assign(new PassThrough(), { isTTY, columns: 60, write: (text: string) => written.push(text) });
  for (const name of ['cursorTo', 'clearLine', 'moveCursor'] as const)
    Object.assign(stream, { [name]: WriteStream.prototype[name].bind(stream) });
  const stop = new AbortController();
  const line = ProgressLine.on(stream as never, stop.signal);
  const output = () => written.join('');
  return { line: line!, stop, output, shown: () => stripVTControlCharacters(output().split(WIPE).at(-1)!).slice(2) };
}

describe('the line of progress', () => {
  beforeEach(() => {
    jest.useFakeTimers();
    jest.replaceProperty(process, 'env', { TERM: 'xterm' });
  });
  afterEach(() => {
    jest.useRealTimers();
    jest.restoreAllMocks();
  });

  test('is not there off a terminal, nor in CI', () => {
    expect(newTerminal(false).line).toBeUndefined();
    process.env.CI = 'true';
    expect(newTerminal().line).toBeUndefined();
  });

  test('shows nothing of quick work', () => {
    const { line, output } = newTerminal();
    line.show('Comparing orders');
    jest.advanceTimersByTime(350);
    line.end();
    jest.advanceTimersByTime(1000);
    expect(output()).toBe('');
  });

  test('says how far long work is, and is wiped at its end', async () => {
    const { line, output, shown } = newTerminal();
    line.show('Snapshotting a (1 of 2)');
    await metered('copying', 90e6, async (count) => {
      count(30e6);
      jest.advanceTimersByTime(2000);
      expect(shown()).toBe('Snapshotting a (1 of 2) · copying 30 of 90 MB · 2 s');
    });
    jest.advanceTimersByTime(1000);
    expect(shown()).toBe('Snapshotting a (1 of 2) · 3 s');
    line.end();
    expect(output().endsWith(SHOW + WIPE)).toBe(true);
  });

  test('gives the cursor back on Ctrl-C, and stays away', () => {
    const { line, output, stop } = newTerminal();
    line.show('Comparing orders');
    jest.advanceTimersByTime(500);
    expect(output()).toContain(HIDE);
    stop.abort();
    line.show('Comparing customers');
    jest.advanceTimersByTime(1000);
    expect(output().endsWith(SHOW + WIPE)).toBe(true);
  });

  test('shows a name as text, on one line', () => {
    const { line, output, shown } = newTerminal();
    line.show(`a\u001B[2J\n${'表'.repeat(50)} (1 of 2)`);
    jest.advanceTimersByTime(500);
    expect(output()).not.toContain('\u001B[2J');
    expect(shown()).toBe(`a\\u001b[2J\\n${'表'.repeat(6)}…${'表'.repeat(8)} (1 of 2) · 0 s`);
    line.end();
  });
});

test('a running query says how far it is', async () => {
  const [read, stop] = [watchMeters(), new AbortController()];
  const looking = setInterval(() => read().query !== undefined && stop.abort(new Error('Seen.')), 5);
  const endless = Engine.with({ signal: stop.signal, threads: 1 }, (engine) =>
    engine.run(sql`select sum(hash(i)) from range(20000000000) t(i)`),
  );
  await expect(endless.finally(() => clearInterval(looking))).rejects.toThrow('Seen.');
  expect(read().query).toBeUndefined();
});
