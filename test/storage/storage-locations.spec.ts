import { isRemote, joinLocation, parentOf, resolveLocation } from '#storage';

test.each([
  ['/work', 's3a://b/x/./y/../t/', 's3://b/x/t'],
  ['/work', 's3://b/a b#c?d%20+e', 's3://b/a b#c?d%20+e'],
  ['/work', 's3://b/../../t', 's3://b/t'],
  ['/work', 'file:///data/a%20b', '/data/a b'],
  ['/work', 'file:/data/t', '/data/t'],
  ['/work', 'GS://b_1.x/y/../t/', 'gs://b_1.x/t'],
  ['/work', '../t', '/t'],
  ['s3://b/x', '../t', 's3://b/t'],
  ['s3://b/x', '/t', '/t'],
  ['abfss://c@a.dfs.core.windows.net/', 't', 'abfss://c@a.dfs.core.windows.net/t'],
])('from %s, %s is %s', (base, reference, location) => {
  expect(resolveLocation(base, reference)).toBe(location);
});

test('locations are joined and split', () => {
  expect([joinLocation('s3://b', 'x', 'y'), parentOf('s3://b/x'), parentOf('s3://b'), parentOf('/a/b')]).toEqual([
    's3://b/x/y',
    's3://b',
    's3://b',
    '/a',
  ]);
  expect(['az://c/x', 'file:///x', 'x'].map(isRemote)).toEqual([true, false, false]);
});

test.each([
  's3://key:hunter2@b/t',
  's3://key:hunter2/more@b/t',
  's3://b/t?X-Amz-Signature=hunter2',
  'abfss://c:hunter2@a.dfs.core.windows.net/t',
  'abfss://c@a.dfs.core.windows.net/t?sv=1&sig=hunter2',
  'gs://key:hunter2@b/t',
  'gs://b/t?X-Goog-Signature=hunter2',
  'gs://b/t?access_token=hunter2',
  'ftp://key:hunter2@b/t',
])('%s is refused and not repeated', (url) => {
  expect(() => resolveLocation('/', url)).toThrow(
    expect.objectContaining({ code: 'invalid_location', message: expect.not.stringContaining('hunter2') }),
  );
});
