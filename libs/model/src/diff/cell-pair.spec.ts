import type { Cell } from '../table-diff.js';
import { changedCellsOf } from './cell-pair.js';
import { cellOf } from './cell.js';
import type { Form } from './form.js';

const TEXT: Form = { kind: 'text' };
const sampled = (left: Cell, right: Cell, form: Form) =>
  changedCellsOf((side, maxLength) => ({ v: cellOf({ left, right }[side], form, maxLength) }));

test('a change far into a text is kept, and what comes before it is cut', () => {
  const start = 'x'.repeat(5000);
  expect(sampled(`${start}a`, `${start}b`, TEXT)).toEqual({
    before: { v: `(cut: 4960 characters) …${'x'.repeat(40)}a` },
    after: { v: `(cut: 4960 characters) …${'x'.repeat(40)}b` },
  });
  expect(sampled(`a${start}`, `b${start}`, TEXT).after.v).toMatch(/^bx{998}… \(cut: 5001 characters in all\)$/);
});

test('so is an item at the end of a long list in a struct', () => {
  const form: Form = { kind: 'struct', fields: [{ name: 'tags', form: { kind: 'list', element: TEXT } }] };
  const tags = Array.from({ length: 2000 }, (_, index) => `t${index}`);
  expect(sampled({ f0: tags }, { f0: [...tags, 'new'] }, form)).toEqual({
    before: { v: { tags: ['(cut: 1998 items) …', 't1998', 't1999'] } },
    after: { v: { tags: ['(cut: 1998 items) …', 't1998', 't1999', 'new'] } },
  });
});
