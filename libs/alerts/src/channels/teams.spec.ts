import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import type { Alert } from '#model';
import { tempFolder } from '../../../../test/support/folders.js';
import { teams } from './teams.js';

// The package's modules load only through a bundler, and its entry needs a browser.
const library = join(tempFolder(), 'adaptivecards.cjs');
const contents = ['card-elements', 'serialization', 'text-formatters']
  .map((name) => `export * from 'adaptivecards/lib/${name}';`)
  .join('');
await build({ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, format: 'cjs', outfile: library });
const { AdaptiveCard, SerializationContext, Versions, formatText } = createRequire(import.meta.url)(library);

/** Microsoft's library must find no fault in the card, and know every part of it. */
function cardFor(fields: Partial<Alert>) {
  const alert = {
    type: 'driftline.incident.opened',
    incidentId: 'i1',
    summary: 'fx is impacted by sales/rates.',
    severity: 'fail',
    pipeline: 'finance',
    environment: 'default',
    owner: null,
    runId: '7',
    resolution: null,
    pageUrl: 'https://d.example/#view=incident&incident=i1',
    command: 'driftline runs finance',
    findings: [{ severity: 'warn', node: 'fx', message: 'rate has nulls' }],
    findingCount: 1,
    ...fields,
  } as Alert;
  const { body } = teams.request(alert, { url: new URL('https://t.example'), headers: new Headers() }, new Date(0));
  const message = JSON.parse(body);
  expect(message).toMatchObject({
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive' }],
  });
  const card = message.attachments[0].content;
  const [parsed, context] = [new AdaptiveCard(), new SerializationContext(Versions.v1_2)];
  parsed.parse(card, context);
  expect([context.eventCount, parsed.validateProperties().validationEvents]).toEqual([0, []]);
  expect(parsed.toJSON(context).body).toEqual(card.body);
  const lines = card.body.map(({ inlines }: any) => inlines.map(({ text }: any) => formatText('en', text)).join(''));
  return { body, card, lines };
}

test('leads with the cause and its evidence, and opens the incident', () => {
  const { card, lines } = cardFor({ evidence: ['line 2 added a filter:', '+ where a <> 1'] });
  expect(lines).toEqual([
    '🔴 finance fails.',
    'fx is impacted by sales/rates.',
    'line 2 added a filter:',
    '+ where a <> 1',
    'warn · fx: rate has nulls',
    'run 7 · incident i1',
  ]);
  expect(card.actions).toMatchObject([{ type: 'Action.OpenUrl', url: 'https://d.example/#view=incident&incident=i1' }]);
});

test("users' text is not Markdown, a mention or a date", () => {
  const text = '**a** [b](https://a.example) <at>everyone</at> {{DATE(2026-01-01T00:00:00Z)}}';
  const { card, lines } = cardFor({ summary: text, evidence: [text], command: text, pageUrl: null });
  expect(lines.filter((line: string) => line === text)).toHaveLength(3);
  expect(new Set(card.body.map(({ type }: any) => type))).toEqual(new Set(['RichTextBlock']));
  expect(card.msteams.entities).toBeUndefined();
});

test('any text is shown as it was written', () => {
  const part = fc.constantFrom(
    '{',
    '{{',
    '}}',
    'DATE',
    'TIME',
    '(2026-01-01T00:00:00Z)',
    '(2026-01-01T00:00:00Z, LONG)',
    '**',
    '\n',
    '"',
    '😀',
  );
  const dated = fc.constantFrom('{{DATE(2026-01-01T00:00:00Z)}}', '{{TIME(2026-01-01T00:00:00Z)}}');
  const property = fc.property(fc.array(fc.oneof(part, dated), { minLength: 1 }), (parts) => {
    expect(cardFor({ summary: parts.join('') }).lines[1]).toBe(parts.join(''));
  });
  fc.assert(property, { seed: 21, numRuns: 100 });
});

test.each(['x', '語', '😀', '\u0001', '{{DATE'])('a card full of %j keeps every line, within 28 KB', (unit) => {
  const text = unit.repeat(5000);
  const { body, lines } = cardFor({
    summary: text,
    pipeline: text,
    owner: text,
    command: text,
    pageUrl: `https://d.example/${text}`,
    evidence: Array(12).fill(text),
    findings: Array(20).fill({ severity: 'fail', node: text, message: text }),
    findingCount: 20,
  });
  expect(Math.max(Buffer.byteLength(body), Buffer.byteLength(body, 'utf16le'))).toBeLessThan(28_000);
  expect(lines).toHaveLength(22);
});
