import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { stringify } from 'yaml';
import { Review, type RunDescription } from '#model';
import { paintFor, reviewMarkdown, reviewText } from '#report';
import { reviewChange } from '#review';
import { driftline } from '../support/cli.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';
import { apartOf, editsOf, effectsOf, unfolded } from '../support/reviews.js';

const MODELS = {
  stg: 'select id, customer, email as contact,\n  cents / 100 as amount\nfrom raw',
  people: "select distinct customer,\n  'region ' || customer % 4 as region\nfrom raw",
  orders: 'select id, contact, amount, region, now() as built_at\nfrom stg join people using (customer)',
  totals: 'select region, count(*) as orders from orders group by region',
};
type Models = Record<string, string>;
type Node = RunDescription['nodes'][number];

const TIMES_TEN = { stg: MODELS.stg.replace('/ 100', '/ 10') };
const UPPER = { people: MODELS.people.replace("'region '", "'Region '") };
const REFACTOR = { orders: 'with s as (select * from stg)\n' + MODELS.orders.replace('from stg', 'from s') };

/** Really builds the models on `rows` orders, and describes that. `more` is said of a node, whatever was built. */
async function build(
  edits: Models = {},
  rows = 200,
  more: Record<string, Partial<Node>> = {},
): Promise<RunDescription> {
  const models = Object.entries({ ...MODELS, ...edits }).filter(([, sql]) => sql !== '');
  const file = join(tempFolder(), 'shop.duckdb');
  const raw = `select i as id, i % 20 as customer, 'p' || i || '@example.com' as email, 100 + i as cents from range(${rows}) t(i)`;
  await writeDuckdb(file, [['raw', raw], ...models].map(([name, sql]) => `create table ${name} as ${sql};`).join('\n'));
  const names = ['raw', ...models.map(([name]) => name)];
  const nodes = models.map(([name, sql]) => ({
    name,
    sql,
    dependsOn: names.filter((input) => new RegExp(`(from|join) ${input}\\b`).test(sql)),
    key: /^select id|\nselect id/.test(sql) ? ['id'] : undefined,
  }));
  return {
    pipeline: 'shop',
    nodes: [{ name: 'raw', key: ['id'] }, ...nodes].map((node) => ({
      ...node,
      table: `${file}#main.${node.name}`,
      ...more[node.name],
    })),
  };
}

const configOf = (config: object) => ({
  config: join(tempFolder({ 'driftline.yaml': stringify(config) }), 'driftline.yaml'),
});
const NO_REPLAYS = configOf({ replays: { enabled: false } });

let base: RunDescription;
beforeAll(async () => {
  base = await build();
});

test('two edits above one table each get their own column, and fresher inputs and the clock get none', async () => {
  const review = await reviewChange({ base, branch: await build({ ...TIMES_TEN, ...UPPER, ...REFACTOR }, 220) });
  expect(Review.parse(review).status).toBe('changed');
  const schema = JSON.parse(readFileSync(join(projectRoot, 'schemas/review.schema.json'), 'utf8'));
  const fits = new Ajv2020({ strict: false, validateFormats: false }).compile(schema);
  expect([review, { ...review, status: 'fine' }].map((one) => fits(JSON.parse(JSON.stringify(one))))).toEqual([
    true,
    false,
  ]);
  expect(effectsOf(review)).toMatchObject({
    orders: {
      stg: 'changes amount in all 220 rows: multiplied by 10',
      people: expect.stringMatching(/^changes region in all 220 rows/),
    },
  });
  expect(apartOf(review)).toMatchObject({ stg: 'adds 20 rows to 200', orders: 'adds 20 rows to 200' });
  expect(unfolded(reviewMarkdown(review))).toEqual([
    '<!-- driftline-review -->',
    '### Driftline: Data changes in 4 tables',
    '',
    '**Edits that change data**',
    '',
    '- **`stg`**: line 2 changed `100` to `10`. This changes `amount` in all 220 rows: multiplied by 10.',
    '  - In **`orders`**, it changes `amount` in all 220 rows: multiplied by 10.',
    "- **`people`**: line 2 changed `'region '` to `'Region '`. This changes `region` in all 20 rows: changed case.",
    '  - In **`orders`**, it changes `region` in all 220 rows: changed case.',
    '  - In **`totals`**, it changes `region` in all 4 rows: changed case.',
    '',
    '**No change**',
    '',
    '- **`orders`**: the old and the new SQL give the same rows.',
    '',
    '**Not from this change**',
    '',
    "- Against production, the branch's input **`raw`** adds 20 rows to 200.",
    '- The two sides were built on different inputs or at different times, which also shows in **`stg`**, **`orders`** and **`totals`**.',
    '- Every build changes `built_at`.',
  ]);
  expect(reviewText(review, paintFor(false)).slice(0, 4)).toEqual([
    'CHANGED  Data changes in 4 tables',
    '',
    'Edits that change data',
    '  stg: line 2 changed 100 to 10. This changes amount in all 220 rows: multiplied by 10.',
  ]);
});

test('a refactor on a sample changes nothing', async () => {
  const review = await reviewChange({ base, branch: await build(REFACTOR, 50) });
  expect(review.status).toBe('unchanged');
  expect(effectsOf(review)).toEqual({ orders: 'unchanged', totals: 'unchanged' });
  expect(apartOf(review)).toEqual({ orders: 'drops 150 of 200 rows (75%)', totals: 'changes orders in all 4 rows' });
});

test('a filter that drops just the fresher rows is a change, though the tables are equal', async () => {
  const review = await reviewChange({ base, branch: await build({ stg: `${MODELS.stg}\nwhere id < 200` }, 220) });
  expect(effectsOf(review)).toEqual({
    stg: { stg: 'drops 20 of 220 rows (9.1%)' },
    orders: { stg: 'drops 20 of 220 rows (9.1%)' },
    totals: { stg: expect.stringMatching(/^changes orders in all 4 rows/) },
  });
});

test('a column that is renamed and read under its new name changes only the table that has it', async () => {
  const stg = MODELS.stg.replace('as amount', 'as euros');
  const review = await reviewChange({
    base,
    branch: await build({ stg, orders: MODELS.orders.replace('amount', 'euros as amount') }),
  });
  expect(editsOf(review)).toEqual({ stg: 'edited, changed', orders: 'edited, unchanged' });
  expect(effectsOf(review)).toEqual({
    stg: { stg: 'adds the column euros and drops the column amount' },
    orders: 'unchanged',
    totals: 'unchanged',
  });
});

test('new, removed and renamed nodes', async () => {
  const review = await reviewChange({
    base,
    branch: await build({ totals: '', sums: MODELS.totals, few: 'select id from raw where id < 7' }),
  });
  expect(editsOf(review)).toEqual({ sums: 'renamed, unchanged', few: 'added, changed' });
  expect(reviewMarkdown(review)).toContain('**`few`** is new (7 rows).');
  const removal = await reviewChange({ base, branch: await build({ totals: '' }) });
  expect(reviewMarkdown(removal)).toContain('**`totals`** is removed (4 rows).');
});

test('an edit that was not built is replayed, down to the tables below it, or else is unknown', async () => {
  const skipped = { status: 'skipped' } as const;
  const branch = await build({}, 200, { stg: { ...skipped, sql: TIMES_TEN.stg }, orders: skipped, totals: skipped });
  const effect = { stg: 'changes amount in all 200 rows: multiplied by 10' };
  expect(effectsOf(await reviewChange({ base, branch }))).toEqual({ stg: effect, orders: effect, totals: 'unchanged' });
  const unreplayed = await reviewChange({ base, branch }, NO_REPLAYS);
  expect([unreplayed.status, editsOf(unreplayed)]).toEqual(['unknown', { stg: 'edited, unknown' }]);
  expect(unfolded(reviewMarkdown(unreplayed)).slice(5, 7)).toEqual([
    '- **`stg`**: line 2 changed `100` to `10`, but it was not built, and it could not be replayed: replays are turned off.',
    '- Below an edit, and not built: **`orders`**.',
  ]);
});

test.each([
  ['failed', { status: 'failed' }],
  ['has no table where it says', { table: '/no/such/table.parquet' }],
  ['is in a warehouse that cannot be read', { table: undefined, relation: 'shop.dev.totals' }],
] as const)('an edited node that %s is unknown', async (_, more) => {
  const branch = await build({ totals: MODELS.totals.replace('count(*)', 'count(*) + 1') }, 200, { totals: more });
  expect((await reviewChange({ base, branch }, NO_REPLAYS)).status).toBe('unknown');
});

describe('with no replay', () => {
  test('lineage gives each column to its edit', async () => {
    const review = await reviewChange(
      {
        base,
        branch: await build({ ...TIMES_TEN, orders: MODELS.orders.replace('region,', 'upper(region) as region,') }),
      },
      NO_REPLAYS,
    );
    expect(effectsOf(review)).toMatchObject({
      orders: { stg: 'changes amount in all 200 rows', orders: 'changes region in all 200 rows' },
    });
  });

  test('a summary of a source that both sides read, and that may have grown, is unknown', async () => {
    const buyers = 'select customer, count(*) as orders from raw group by customer';
    const branch = await build({ buyers: buyers.replace('*', 'id') }, 220);
    const shared = await build({ buyers }, 200, { raw: { table: branch.nodes[0]?.table } });
    expect(editsOf(await reviewChange({ base: shared, branch }, NO_REPLAYS))).toEqual({ buyers: 'edited, unknown' });
  });

  test('differences that the inputs may have made are unknown', async () => {
    const totals = MODELS.totals.replace('count(*)', 'count(id)');
    const review = await reviewChange({ base, branch: await build({ totals }, 220) }, NO_REPLAYS);
    expect([review.status, effectsOf(review)]).toEqual(['unknown', { totals: 'unknown' }]);
    expect((await reviewChange({ base, branch: await build({ totals }) }, NO_REPLAYS)).status).toBe('unchanged');
  });
});

test('a review whose replays run out of time still gives its verdict', async () => {
  const review = await reviewChange(
    { base, branch: await build(TIMES_TEN) },
    configOf({ replays: { runTimeout: '1ms' } }),
  );
  expect(review.nodes[0]).toMatchObject({
    verdict: 'changed',
    basis: 'diff',
    reason: 'the replay took more than 1 ms',
  });
});

test('a node that shows no logic is edited if its rows differ and its inputs do not', async () => {
  const hidden = { stg: { sql: undefined } };
  const review = await reviewChange({
    base: await build({}, 200, hidden),
    branch: await build(TIMES_TEN, 200, hidden),
  });
  const effect = { stg: 'changes amount in all 200 rows' };
  expect(effectsOf(review)).toEqual({ stg: effect, orders: effect, totals: 'unchanged' });
});

test('a mask follows its column under another name, also when the branch drops the mask', async () => {
  const masked = await build({}, 200, { raw: { mask: ['email'] } });
  const branch = await build(
    { orders: MODELS.orders.replace('contact', 'upper(contact) as contact, contact as who') },
    220,
  );
  const review = await reviewChange({ base: masked, branch });
  expect(review.nodes[0]?.table?.samples.changed[0]?.after).toEqual({ contact: '***' });
  expect(JSON.stringify(review)).not.toMatch(/example\.com/i);
});

test("users' text stays text, and a comment stays within GitHub's limit", async () => {
  const name = '@team <img src=x> [a](http://b) www.c.de';
  const review = await reviewChange({
    base,
    branch: await build({ totals: MODELS.totals.replace('as orders', `as "${name}"`) }),
  });
  const outsideCode = reviewMarkdown(review).replaceAll(/```diff[^]*?```|<code>[^<]*<\/code>|`[^`\n]*`/g, '');
  expect(outsideCode).not.toMatch(/@|<img|http|www|decoded/i);
  const many = <T>(item: T, named: (at: number) => Partial<T>) =>
    Array.from({ length: 3000 }, (_, at) => ({ ...item, ...named(at) }));
  const long = (at: number) => `${'n'.repeat(390)}${at}`;
  const [edits, nodes] = [
    many(review.edits[0]!, (at) => ({ node: long(at) })),
    many(review.nodes[0]!, (at) => ({ name: long(at) })),
  ];
  const comment = reviewMarkdown({ ...review, edits, nodes });
  expect(comment).toContain('- and 2,980 more');
  expect(comment.length).toBeLessThan(65_536);
});

test('the command exits 1, 0 and 2', async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'prod.json'), JSON.stringify(base));
  writeFileSync(join(cwd, 'same.json'), JSON.stringify(base));
  writeFileSync(join(cwd, 'dev.json'), JSON.stringify(await build(TIMES_TEN)));
  const [changed, same, wrong] = await Promise.all([
    driftline(['review', 'prod.json', 'dev.json', '--format', 'markdown'], { cwd }),
    driftline(['review', '--base', 'prod.json', 'same.json', '--json'], { cwd }),
    driftline(['review', 'prod.json'], { cwd }),
  ]);
  expect([changed.exit, same.exit, wrong.exit]).toEqual([1, 0, 2]);
  expect(changed.stdout).toMatch(/^<!-- driftline-review -->\n### Driftline: Data changes in 2 tables\n/);
  expect(same.json).toMatchObject({ status: 'unchanged', edits: [] });
  expect(wrong.stderr).toContain('A review needs two sides.');
});
