import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../../test/support/folders.js';
import { sameBytes, type RangePairs } from './index.js';

const SIZE = 1_000_000;
const folder = tempFolder();

function file(name: string, changedAt?: number) {
  const bytes = Buffer.alloc(SIZE, 'seven b');
  if (changedAt !== undefined) bytes[changedAt] = 0;
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const [plain, copy, lastChanged] = [file('plain'), file('copy'), file('last-changed', SIZE - 1)];

async function answers(jobs: RangePairs[], signal?: AbortSignal) {
  const found = [];
  for await (const isSame of sameBytes(jobs, signal)) found.push(isSame);
  return found;
}

const whole = (other: string): RangePairs => ({ paths: [plain, other], ranges: [[0, 0, SIZE]] });

test.each<[string, RangePairs['ranges'], boolean]>([
  ['no ranges', [], true],
  ['all but the changed byte', [[0, 0, SIZE - 1]], true],
  ['the changed byte at the end of a long range', [[0, 0, SIZE]], false],
  ['equal bytes at other places', [[7, 70, 200_000]], true],
  ['unequal bytes at other places', [[7, 71, 200_000]], false],
  [
    'a change in the second range',
    [
      [0, 0, 10],
      [SIZE - 1, SIZE - 1, 1],
    ],
    false,
  ],
  ['a range past the end of both files', [[SIZE, SIZE, 10]], false],
])('%s', async (_, ranges, isSame) => {
  expect(await answers([{ paths: [plain, lastChanged], ranges }])).toEqual([isSame]);
});

test('enough work for several threads is answered in order', async () => {
  const expected = Array.from({ length: 2000 }, (_, index) => index % 7 !== 3);
  expect(await answers(expected.map((isSame) => whole(isSame ? copy : lastChanged)))).toEqual(expected);
});

test('a file that is gone is an error, whichever thread comes to it', async () => {
  const jobs = [...Array.from({ length: 1000 }, () => whole(copy)), whole(join(folder, 'gone'))];
  await expect(answers(jobs)).rejects.toMatchObject({ code: 'ENOENT' });
});

test('aborting stops a long comparison', async () => {
  const controller = new AbortController();
  setImmediate(() => controller.abort(new Error('stopped')));
  const jobs = Array.from({ length: 10_000 }, () => whole(copy));
  await expect(answers(jobs, controller.signal)).rejects.toThrow('stopped');
});
