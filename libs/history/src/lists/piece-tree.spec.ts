import { treeOf } from './piece-tree.js';

const names = (count: number) => Array.from({ length: count }, (_, index) => `part-${index}`);

test.each([[names(1)], [names(33)], [names(5000)], [Array.from({ length: 1000 }, () => 'same')]])(
  'the root leads to the whole list, in order (%#)',
  (list) => {
    const tree = treeOf(list);
    const pieces = new Map(tree.map((piece) => [piece.hash, piece]));
    const under = (hash: string): string[] => {
      const { level, items } = pieces.get(hash)!;
      return level === 0 ? JSON.parse(items) : JSON.parse(items).flatMap(under);
    };
    expect(under(tree.at(-1)!.hash)).toEqual(list);
  },
);

test.each([0, 1234, 4999])('an item more or fewer at %i changes under 2%% of the pieces', (at) => {
  const list = names(5000);
  const known = new Set(treeOf(list).map(({ hash }) => hash));
  for (const changed of [list.toSpliced(at, 1), list.toSpliced(at, 0, 'new')])
    expect(treeOf(changed).filter(({ hash }) => !known.has(hash)).length).toBeLessThan(known.size / 50);
});
