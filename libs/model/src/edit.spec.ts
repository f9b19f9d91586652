import { editClause } from './edit.js';
import type { EditedLine } from './proof.js';

const written = (line: number): EditedLine => ({ line, did: 'changed 1 to 2' });
const compiled = (line: number): EditedLine => ({ ...written(line), isCompiled: true });

test.each([
  [[written(3), written(4)], 'line 3 changed 1 to 2 and line 4 changed 1 to 2'],
  [[written(3), written(4), written(5)], 'lines 3, 4 and 5 were edited'],
  [[compiled(3)], 'line 3 of the compiled SQL changed 1 to 2'],
  [[compiled(3), compiled(4)], 'a macro or a variable changed lines 3 and 4 of the compiled SQL'],
  [[compiled(3), compiled(4), compiled(5)], 'a macro or a variable changed lines 3, 4 and 5 of the compiled SQL'],
])('editClause: %j', (lines, clause) => {
  const edit = { basis: 'columns', touches: { columns: ['tax'], rows: false }, lines };
  const node: any = { logic: [{ kind: 'sql' }], table: null, proof: { edit } };
  expect(editClause(node)).toBe(`${clause}, which can change tax`);
});
