import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { setImmediate as pause } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';

export interface ByteRange {
  start: number;
  length: number;
}

/** Ranges of two local files, which are the same if all their bytes are. */
export interface RangePairs {
  paths: readonly [left: string, right: string];
  ranges: [leftStart: number, rightStart: number, length: number][];
}

/** A thread takes as long to start as 100 MB take to compare. */
const BYTES_PER_THREAD = 200e6;
/** More would wait for memory. */
const MOST_THREADS = 4;
/** A worker's heartbeats go on after this much. */
const BYTES_PER_TURN = 16e6;

/** For each of `jobs` in order, whether it is the same. Where there is much to compare, other threads work ahead. */
export async function* sameBytes(jobs: RangePairs[], signal?: AbortSignal): AsyncGenerator<boolean, void> {
  const sizes = jobs.map(({ ranges }) => ranges.reduce((sum, [, , length]) => sum + length, 0));
  const worthwhile = Math.ceil(sizes.reduce((sum, size) => sum + size, 0) / BYTES_PER_THREAD);
  const board = new Int32Array(new SharedArrayBuffer(4 * (jobs.length + 1)));
  const script = `const { workerData } = require('node:worker_threads');
    for (const comparer = (${String(comparerOf)})(require('node:fs'), ...workerData); comparer.doNext(); );`;
  let failure: Error | undefined;
  const helpers = Array.from({ length: Math.min(worthwhile, availableParallelism(), MOST_THREADS) - 1 }, () =>
    new Worker(script, { eval: true, execArgv: [], workerData: [jobs, board] }).on(
      'error',
      (error) => (failure = error),
    ),
  );
  const comparer = comparerOf(fs, jobs, board);
  try {
    let sincePause = 0;
    for (const [index, size] of sizes.entries()) {
      if ((sincePause += size) > BYTES_PER_TURN) sincePause = await pause(0);
      signal?.throwIfAborted();
      if (failure) throw failure;
      yield comparer.answer(index);
    }
  } finally {
    comparer.close();
    // That closes their files too.
    for (const helper of helpers) void helper.terminate();
  }
}

interface Comparer {
  /** Takes a job that no thread has, if one is left. */
  doNext(): boolean;
  answer(index: number): boolean;
  close(): void;
}

/**
 * One thread's part. The `board` holds each job's answer, and then how many have been taken. Other threads run this
 * function's text, so it may use nothing outside itself. It blocks: a read that is handed to libuv takes five times as long.
 */
function comparerOf({ openSync, readSync, closeSync }: typeof fs, jobs: RangePairs[], board: Int32Array): Comparer {
  const [UNKNOWN, SAME, DIFFERENT] = [0, 1, 2];
  // Two of 256 KiB fall out of a 512 KiB cache and take three times as long. Smaller ones spend their time in calls.
  const size = 64 * 1024;
  const [one, other] = [Buffer.allocUnsafeSlow(size), Buffer.allocUnsafeSlow(size)];
  let open: { paths?: RangePairs['paths']; files: number[] } = { files: [] };

  function close(): void {
    for (const file of open.files) closeSync(file);
    open = { files: [] };
  }

  function compare({ paths, ranges }: RangePairs): boolean {
    if (open.paths !== paths) {
      close();
      for (const path of paths) open.files.push(openSync(path, 'r'));
      open.paths = paths;
    }
    for (const [left, right, total] of ranges) {
      for (let done = 0; done < total; done += size) {
        const length = Math.min(size, total - done);
        const read =
          readSync(open.files[0]!, one, 0, length, left + done) +
          readSync(open.files[1]!, other, 0, length, right + done);
        if (read < 2 * length || one.compare(other, 0, length, 0, length) !== 0) return false;
      }
    }
    return true;
  }

  function doNext(): boolean {
    const index = Atomics.add(board, jobs.length, 1);
    if (index < jobs.length) Atomics.store(board, index, compare(jobs[index]!) ? SAME : DIFFERENT);
    return index < jobs.length;
  }

  function answer(index: number): boolean {
    // Nothing waits for another thread: a job that one still holds at the end is done again.
    while (Atomics.load(board, index) === UNKNOWN) if (!doNext()) return compare(jobs[index]!);
    return Atomics.load(board, index) === SAME;
  }

  return { doNext, answer, close };
}
