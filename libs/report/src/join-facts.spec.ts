import { MASKED, type JoinFault } from '#model';
import { joinSentence } from './join-facts.js';

const tails = (...values: (string | null)[]): JoinFault['keys'] => values.map((tailnum) => ({ tailnum }));
const fault: JoinFault = {
  kind: 'unmatched',
  input: 'planes',
  on: ['tailnum'],
  rows: 412,
  drops: false,
  keyCount: 42,
  keys: tails('N1', 'N2', 'N3'),
  by: 'planes',
};

test.each<[Partial<JoinFault>, string]>([
  [{ drops: true }, '412 rows have no match in planes on tailnum (N1, N2 and 40 more keys), so they are dropped'],
  [{ keyCount: 3, keys: tails(null, 'N2 ', '') }, '412 rows have no match in planes on tailnum (NULL, "N2 " and "")'],
  [{ rows: 1, keyCount: 1, drops: true }, '1 row has no match in planes on tailnum (N1), so it is dropped'],
  [{ keys: tails(MASKED, MASKED) }, '412 rows have no match in planes on tailnum (42 keys)'],
  [{ kind: 'fannedOut', keyCount: 1 }, 'planes has tailnum N1 more than once, so the join adds 412 rows'],
  [
    { kind: 'fannedOut', keys: tails(MASKED) },
    'planes has 42 values of tailnum more than once, so the join adds 412 rows',
  ],
  [
    { kind: 'fannedOut', on: ['make', 'year'], keyCount: 1, keys: [{ make: 'A', year: '2001' }] },
    'planes has (make, year) (A, 2001) more than once, so the join adds 412 rows',
  ],
])('joinSentence: %j', (given, sentence) => {
  expect(joinSentence({ ...fault, ...given })).toBe(sentence);
});
