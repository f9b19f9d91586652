import type { TimelineEntry } from '#model';
import { folded } from './folded.js';

test('findings of one moment are told together, and alerts and later findings apart', () => {
  const entry = (kind: TimelineEntry['kind'], at: string, text: string) => ({ kind, at, text, pipeline: 'shop' });
  const entries = [
    entry('opened', '1', 'a'),
    entry('opened', '1', 'b'),
    entry('alert', '1', 'c'),
    entry('alert', '1', 'd'),
    entry('opened', '2', 'e'),
  ];
  expect(folded(entries).map(({ text, parts }) => [text, ...parts])).toEqual([
    ['2 findings opened', 'a', 'b'],
    ['c'],
    ['d'],
    ['e'],
  ]);
});
