import type { Alert } from '#model';
import { slack } from './slack.js';

function messageFor(fields: Partial<Alert>) {
  const alert = {
    type: 'driftline.incident.opened',
    incidentId: 'i1',
    summary: 'The cause is orders: it lost rows.',
    severity: 'fail',
    pipeline: 'shop',
    environment: 'prod',
    owner: 'ana',
    runId: '7',
    resolution: null,
    url: 'https://d.example/v1/pipelines/shop/runs/7',
    command: 'driftline compare shop/6 shop/7',
    findings: [{ severity: 'fail', node: 'orders', message: 'it lost rows' }],
    findingCount: 3,
    ...fields,
  } as Alert;
  const { body } = slack.request(alert, { url: new URL('https://s.example'), headers: new Headers() }, new Date(0));
  const message = JSON.parse(body);
  const objects: { type: string; text: string }[] = message.blocks.flatMap(
    (block: any) => block.elements ?? block.text,
  );
  return { body, message, objects };
}

test("links to the incident's page, where the alert has one", () => {
  const { objects } = messageFor({ pageUrl: 'https://d.example/#view=incident&incident=i1' });
  expect(objects[2]!.text).toBe('<https://d.example/#view=incident&amp;incident=i1|Open the incident>');
});

test('leads with the cause and links to the run', () => {
  expect(messageFor({}).objects.map(({ text }) => text)).toEqual([
    '🔴 shop (prod) fails. The cause is orders: it lost rows.',
    'fail · orders: it lost rows\nand 2 more findings',
    '<https://d.example/v1/pipelines/shop/runs/7|Open the incident>',
    'run 7 · owner ana · incident i1',
  ]);
});

test('the evidence comes between the cause and the findings, as plain text', () => {
  expect(messageFor({ evidence: ['line 2 added a filter:', '+ where a <> 1'] }).objects[1]).toMatchObject({
    type: 'plain_text',
    text: 'line 2 added a filter:\n+ where a &lt;&gt; 1',
  });
});

test("users' text can neither mention nor link", () => {
  const text = '<!channel> <https://a.example|here> @here & *b*';
  const { body, message, objects } = messageFor({ summary: text, owner: text, runId: text, command: text, url: null });
  expect(body).not.toMatch(/[<>]/);
  expect(message).toMatchObject({ mrkdwn: false, parse: 'none' });
  expect(message.text).toContain('&lt;!channel&gt; &lt;https://a.example|here&gt; @here &amp; *b*');
  expect(new Set(objects.map(({ type }) => type))).toEqual(new Set(['plain_text']));
});

test.each([
  ['&', /&amp;…$/],
  ['😀', /😀…$/],
])('a long run of %s is cut to the limit between characters', (character, ending) => {
  for (const lead of ['', 'x']) {
    const { objects } = messageFor({
      summary: lead + character.repeat(2000),
      url: `https://d.example/${'a'.repeat(3000)}`,
    });
    expect(objects[0]!.text).toMatch(ending);
    expect(Math.max(...objects.map(({ text }) => text.length))).toBeLessThanOrEqual(3000);
  }
});
