import type { NodeDiff } from '#model';
import { columnPath } from './column-path.js';

/** `columns` are names, or with lineage each name's sources as `node.column`. */
function node(name: string, dependsOn: string[], columns?: string[] | Record<string, string[]>) {
  if (!columns) return { name, dependsOn, table: null } as NodeDiff;
  if (Array.isArray(columns))
    return { name, dependsOn, table: { right: { columns: columns.map((column) => ({ name: column })) } } } as NodeDiff;
  const edges = Object.entries(columns).map(([column, from]) => ({
    name: column,
    from: from.map((text) => ({ node: text.split('.')[0], column: text.split('.')[1] })),
  }));
  return { name, dependsOn, lineage: { columns: edges, rows: [{ node: 'fx', column: 'id' }] } } as NodeDiff;
}

const NODES = [
  node('raw', [], ['id', 'cents']),
  node('fx', [], ['id', 'rate', 'price']),
  node('orders', ['raw', 'fx'], { id: ['raw.id'], price: ['raw.cents'], rate: ['fx.rate'] }),
  node('view', ['orders']),
  node('copy', ['view'], ['id', 'price']),
  node('ids', ['orders'], ['id']),
  node('revenue', ['orders'], { total: ['orders.price', 'orders.rate'] }),
];

test('a path follows value edges both ways, and equal names where a node has none', () => {
  const path = columnPath(NODES, { node: 'orders', column: 'price' });
  expect(Object.fromEntries(path?.columns ?? [])).toEqual({
    raw: ['cents'],
    orders: ['price'],
    view: ['price'],
    copy: ['price'],
    revenue: ['total'],
  });
  expect([path?.inputs.get('orders'), path?.guessed]).toEqual([new Set(['raw']), ['view', 'copy']]);
});

test('a path upstream has every column that goes in, and none of their other readers', () => {
  const path = columnPath(NODES, { node: 'revenue', column: 'total' });
  expect(Object.fromEntries(path?.columns ?? [])).toEqual({
    raw: ['cents'],
    fx: ['rate'],
    orders: ['price', 'rate'],
    revenue: ['total'],
  });
});

test('a node that the run does not have has no path', () => {
  expect(columnPath(NODES, { node: 'constructor', column: 'id' })).toBeUndefined();
});
