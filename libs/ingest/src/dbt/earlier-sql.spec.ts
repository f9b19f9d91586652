import type { RunNode } from '#model';
import { earlierSql } from './earlier-sql.js';

function model(column: string, day: string, filter = '', block = 'where id > {{ newest }}'): RunNode {
  return {
    name: 'model.shop.log',
    status: 'success',
    sql: `select ${column}, '{{ run_started_at }}' from {{ ref('a') }}\n{% if is_incremental() %}\n${block}\n{% endif %}`,
    compiledSql: `select ${column}, '<run_started_at>' from <schema>."a"\n<incremental>\n`,
    executedSql: `select ${column}, '${day}' from "shop"."main"."a"${filter}`,
  };
}

const later = model('y', '2026-01-02', ' where id > 9');

test.each([
  ['a full build', model('x', '2026-01-01'), ' where id > 9'],
  [
    'a node that was stored with no executed SQL',
    { ...model('x', '2026-01-01'), executedSql: undefined },
    ' where id > 9',
  ],
  ['a build whose filter was edited since', model('x', '2026-01-01', ' where id < 5', 'where id < 5'), ' where id < 5'],
])('%s differs from the later run by the edit alone', (_, before, filter) => {
  expect(earlierSql(before, later)).toBe(`select x, '2026-01-02' from "shop"."main"."a"${filter}`);
});
