import { withoutSecrets } from './secrets.js';

const stored = (node: object) => withoutSecrets({ name: 'n', status: 'success', ...node });

test.each([
  { config: { read: { options: { password: 'hunter2' } } } },
  { config: { headers: { Authorization: 'Bearer hunter2' } } },
  { config: { 'fs.azure.account.key': ['hunter2'] } },
  { config: { apiKey: 'hunter2' }, sql: "select f('hunter2')", error: 'hunter2 was refused' },
  { config: { url: 'postgresql://me:hunter2@db/shop' } },
  { transformations: [{ url: 'jdbc:sqlserver://db;user=me;Password=hunter2;' }] },
  { config: { path: 'https://store/x?sv=1&sig=hunter2' } },
  { sql: "create secret (type s3, secret 'hunter2')" },
  { executedSql: "from postgres_scan('host=db password=hunter2', 'public', 'orders')" },
  { compiledSql: "options (password = 'hunter2')" },
])('hides the secret in %j', (node) => {
  expect(JSON.stringify(stored(node))).not.toContain('hunter2');
});

test('keeps what only looks like one', () => {
  const node = {
    config: { keys: ['id'], unique_key: 'id', max_tokens: 5 },
    sql: "select token from t where token = 'a'",
  };
  expect(stored(node)).toMatchObject(node);
});
