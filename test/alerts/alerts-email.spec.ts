import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { deliverNow } from '#alerts';
import type { Alert } from '#model';
import { email } from '../../libs/alerts/src/channels/email.js';
import { alertingProject, BY_ROW_COUNT, FAILED, WELL } from '../support/alerts.js';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { newMailbox, PASSWORD } from '../support/mailbox.js';
import { describeIf } from '../support/needs.js';
import { newReceiver } from '../support/receiver.js';

const [ANA, BO, CY] = ['ana@example.com', 'bo@example.com', 'cy@example.com'];
const routeTo = (url: string, to: unknown = ANA) => ({
  channel: 'email',
  url,
  from: 'Zoë, on call <dl@example.org>',
  to,
});

async function failing(url: string, to?: unknown) {
  const project = await alertingProject('', [routeTo(url, to)]);
  await project.run({ load: FAILED });
  return project;
}

test("an incident's mails make one thread", async () => {
  const { url, mails } = await newMailbox();
  const project = await alertingProject('', [routeTo(url(PASSWORD))], BY_ROW_COUNT);
  for (const rows of [1000, 800, 100, 800]) expect(await project.check(rows)).toEqual([]);
  const subject = '[Driftline] shop: incident at orders';
  const thread = { subject: `Re: ${subject}`, inReplyTo: mails[0]!.messageId, references: mails[0]!.messageId };
  expect(mails).toMatchObject([
    { subject, recipients: [ANA], text: expect.stringMatching(/^🟡 shop has a warning\.\n\nThe cause is orders: /) },
    { ...thread, text: expect.stringMatching(/^🔴 shop now fails/) },
    { ...thread, text: expect.stringMatching(/^. shop: (resolved|closed), as /u) },
  ]);
  expect(new Set(mails.map(({ messageId }) => messageId)).size).toBe(3);
  expect(mails[0]!.from!.value).toEqual([{ name: 'Zoë, on call', address: 'dl@example.org' }]);
  expect(mails[0]!.headers.get('auto-submitted')).toBe('auto-generated');
  expect(mails[0]!.html).toContain('<code>driftline compare shop/1 shop/2</code>');
});

test("users' text makes no header and no markup", async () => {
  const { url, mails } = await newMailbox();
  const project = await alertingProject('', [routeTo(url())]);
  const error = '<img src=x>\r\n.\r\nQUIT';
  await project.run({ '<b>=?utf-8?q?x?=\u2028Bcc: bo@example.com': { ...FAILED, error } });
  expect(await project.deliver()).toEqual([]);
  expect(mails).toMatchObject([
    { recipients: [ANA], subject: '[Driftline] shop: incident at <b>= ?utf-8?q?x?= Bcc: bo@example.com' },
  ]);
  expect(mails[0]!.headers.has('bcc')).toBe(false);
  expect(mails[0]!.text).toContain('<img src=x>');
  expect(mails[0]!.html).not.toMatch(/<img|<b>/);
});

test('a mail that got a 4xx is sent again under its Message-ID, and one that got a 5xx is not', async () => {
  const { url, mails, refusals } = await newMailbox();
  refusals.set('DATA', [451, 554]);
  const project = await failing(url());
  expect([...(await project.deliver()), ...(await project.deliver())]).toContainEqual(
    expect.stringMatching(/^Gave up telling alerts\[0\] \(email\).*SMTP 554 at DATA/),
  );
  expect(mails.map(({ messageId }) => messageId)).toEqual(Array(2).fill(mails[0]!.messageId));
});

test('a recipient who is refused costs the others neither their mail nor a repeat', async () => {
  const { url, mails, refusals } = await newMailbox();
  refusals.set(BO, [452]).set(CY, [550]);
  const project = await failing(url(), [ANA, BO, CY]);
  expect(await project.deliver()).toContainEqual(expect.stringMatching(/^Gave up .*to\[2\].*SMTP 550 at RCPT TO/));
  await project.run({ load: WELL });
  expect(await project.deliver()).toEqual([]);
  expect(mails.flatMap(({ recipients }) => recipients).toSorted()).toEqual([ANA, ANA, BO, BO]);
});

test('a wrong password is neither shown nor stored, and the mail waits for the right one', async () => {
  const { url, mails } = await newMailbox();
  const project = await failing('${SMTP}');
  expect(await project.deliver({ SMTP: url('hunter3') })).toEqual([
    '1 alert could not be delivered to alerts[0] (email) (SMTP 535 at AUTH PLAIN). The next check tries again.',
  ]);
  expect(JSON.stringify([await project.rows('deliveries'), await project.rows('alert_routes')])).not.toContain(
    'hunter',
  );
  expect(await project.deliver({ SMTP: url(PASSWORD) })).toEqual([]);
  expect(mails).toHaveLength(1);
});

test('a mail whose sender is refused waits until the server takes it', async () => {
  const refusals = [Object.assign(new Error('Not you'), { responseCode: 553 })];
  const { url, mails } = await newMailbox({ onMailFrom: (_address, _session, done) => done(refusals.pop()) });
  const project = await failing(url());
  expect(await project.deliver()).toEqual([expect.stringMatching(/SMTP 553 at MAIL FROM\)\. The next check tries/)]);
  expect(await project.deliver()).toEqual([]);
  expect(mails).toHaveLength(1);
});

test.each([
  ['5.7.1', 1],
  ['5.1.8', 1],
  ['5.1.1', 0],
])('after a refusal with %s at RCPT TO, %i mails arrive', async (code, arrived) => {
  const refusals = [Object.assign(new Error(`${code} No`), { responseCode: 554 })];
  const { url, mails } = await newMailbox({ onRcptTo: (_address, _session, done) => done(refusals.pop()) });
  const project = await failing(url());
  expect(await project.deliver()).toEqual([expect.stringContaining(`SMTP 554 ${code} at RCPT TO`)]);
  expect(await project.deliver()).toEqual([]);
  expect(mails).toHaveLength(arrived);
});

test('a relay that holds back its greeting for six seconds gets the mail', async () => {
  const { url, mails } = await newMailbox({ onConnect: (_session, done) => void setTimeout(done, 6000) });
  expect(await (await failing(url())).deliver()).toEqual([]);
  expect(mails).toHaveLength(1);
});

describe('any text', () => {
  const marks = [
    '\r',
    '\n',
    '\r\n.\r\n',
    '\0',
    '=?utf-8?q?x?=',
    'Bcc: ',
    'é',
    '😀',
    '<img>',
    'x'.repeat(1000),
    ...'"<>@,;:(). \\'.split(''),
  ];
  const texts = fc.array(fc.constantFrom(...marks), { maxLength: 6 }).map((parts) => parts.join(''));
  const endpointOf = (url: string, to: string) =>
    email.endpoint({
      route: { id: 'r', recipient: 0 },
      written: { url, from: BO, to: [to] },
      read: (_setting: unknown, text: string, _requirement: string, parse: (text: string) => unknown) => parse(text),
    } as never);

  test('in a name or an alert gives one mail, to one recipient, with the same headers', async () => {
    const { url, mails } = await newMailbox();
    const samples = fc.sample(fc.tuple(texts, texts), { seed: 21, numRuns: 25 });
    const sent = samples.map(async ([text, given]) => {
      const name = given.replaceAll(/["\p{Cc}]/gu, '').slice(0, 60);
      const fields = ['pipeline', 'source', 'summary', 'owner', 'command', 'runId', 'environment'];
      const alert = { ...Object.fromEntries(fields.map((field) => [field, text])), type: 'driftline.incident.opened' };
      const whole = { ...alert, evidence: [text], findings: [], findingCount: 0, resolution: null };
      const attempt = { isReminder: false, signal: new AbortController().signal };
      return endpointOf(url(), `"${name}" <${ANA}>`).send(whole as unknown as Alert, attempt);
    });
    expect(await Promise.all(sent)).toEqual(samples.map(() => ({ result: 'delivered' })));
    for (const { recipients, headers, headerLines, html, to } of mails) {
      expect([recipients, to]).toMatchObject([[ANA], { value: [{ address: ANA }] }]);
      expect([...headers.keys()].toSorted().join()).toBe(
        'auto-submitted,content-type,date,from,message-id,mime-version,subject,to',
      );
      for (const { line } of headerLines) expect(line).toMatch(/^[ -~]{1,998}(\r?\n[ \t][ -~]{1,997})*$/);
      expect(html).not.toContain('<img');
    }
  });

  test.each([
    `${ANA}, ${BO}`,
    `a <${ANA}>, <${BO}>`,
    `${ANA}\r\nBcc: ${BO}`,
    `"a\nb" <${ANA}>`,
    'a..b@example.com',
    '.a@example.com',
  ])('that is not one address is refused: %j', (to) =>
    expect(() => endpointOf('smtp://127.0.0.1:1', to)).toThrow(/email/),
  );
});

test('a server that never greets is left when the attempt is aborted', async () => {
  const stop = new AbortController();
  const { url } = await newMailbox({ onConnect: () => stop.abort() });
  const project = await failing(url());
  await deliverNow({ ...(await project.context()), signal: stop.signal }, { pipeline: 'shop', environment: 'default' });
  expect(await project.rows('deliveries')).toMatchObject([
    { status: 'pending', error: 'stopped before the answer came' },
  ]);
});

// To Driftline, 127.0.0.2 is another host.
describeIf(process.platform === 'linux' && !spawnSync('openssl', ['version']).error, 'Linux and OpenSSL', 'TLS', () => {
  const HOST = '127.0.0.2';

  function newCertificate() {
    const cwd = tempFolder();
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mail -addext subjectAltName=IP:${HOST}`;
    execFileSync('openssl', `${request} -keyout key -out cert`.split(' '), { cwd, stdio: 'pipe' });
    const file = join(cwd, 'cert');
    return { file, tls: { key: readFileSync(join(cwd, 'key')), cert: readFileSync(file), disabledCommands: [] } };
  }

  test.each([
    ['has no STARTTLS', () => ({}), /SMTP 5\d\d at STARTTLS/],
    ['is not trusted', () => newCertificate().tls, /certificate is not trusted/],
  ])('another host that %s is sent no password', async (_, options, reason) => {
    const { url, logins } = await newMailbox(options(), HOST);
    expect(await (await failing(url(PASSWORD))).deliver()).toEqual([expect.stringMatching(reason)]);
    expect(logins).toEqual([]);
  });

  test('the command sends over STARTTLS and over smtps, and to Teams', async () => {
    const { file, tls } = newCertificate();
    const boxes = [await newMailbox(tls, HOST), await newMailbox({ ...tls, secure: true }, HOST)];
    const teams = await newReceiver((response) => response.writeHead(202).end());
    const alerts = [...boxes.map(({ url }) => routeTo(url(PASSWORD))), { channel: 'teams', url: teams.url }];
    const cwd = tempFolder({
      'driftline.yaml': stringify({ alerts }),
      'run.json': JSON.stringify({ pipeline: 'shop', nodes: [{ name: 'load', status: 'failed' }] }),
    });
    const checked = await driftline(['check', '--run', 'run.json'], { cwd, env: { NODE_EXTRA_CA_CERTS: file } });
    expect(checked).toMatchObject({ exit: 1, stderr: '' });
    for (const box of boxes) expect(box).toMatchObject({ logins: [{ secure: true }], mails: [{ recipients: [ANA] }] });
    expect(teams.requests).toHaveLength(1);
  });
});
