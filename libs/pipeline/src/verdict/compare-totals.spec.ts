import { compareTotals } from './compare-totals.js';

test.each([
  ['1000000000000', '1000000000005', false, 0, 'amount', 5],
  ['9007199254740992', '9007199254740993', true, 0, 'amount', 1],
  ['100.10', '100.1', true, 0, 'amount', undefined],
  ['0.10', '0.40', true, 0.3, 'amount', undefined],
  ['0.10', '0.41', true, 0.3, 'amount', 0.31],
  ['-200', '-202', true, 0.01, 'share', undefined],
  ['200', '197', true, 0.01, 'share', -0.015],
  ['0', '1', true, 0.5, 'share', 1],
  ['0.30000000000000004', '0.3', false, 0, 'amount', undefined],
  ['1e+20', '1.1e+20', false, 0, 'amount', 1e19],
  [null, '0', true, 0, 'amount', undefined],
  ['5', null, true, 0, 'amount', -5],
  ['nan', 'nan', false, 0, 'amount', null],
] as const)('%s against %s (exact: %s) within %s as %s', (left, right, exact, value, unit, observed) => {
  expect(compareTotals({ digits: left, exact }, { digits: right, exact }, { value, unit })?.observed).toBe(observed);
});
