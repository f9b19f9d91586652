import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { simpleParser, type ParsedMail } from 'mailparser';
import { SMTPServer, type SMTPServerOptions } from 'smtp-server';

export const PASSWORD = 'hunter2/@:';

const servers: SMTPServer[] = [];

afterEach(async () => {
  for (const server of servers.splice(0)) await new Promise<void>((resolve) => server.close(resolve));
});

/** An SMTP server on loopback. `refusals` gives the code with which it answers a recipient, or `DATA`. */
export async function newMailbox(options: SMTPServerOptions = {}, host = '127.0.0.1') {
  const mails: (ParsedMail & { recipients: string[] })[] = [];
  const logins: { secure: boolean }[] = [];
  const refusals = new Map<string, number[]>();
  const answer = (to: string) => {
    const responseCode = refusals.get(to)?.shift();
    return responseCode ? Object.assign(new Error('Not now'), { responseCode }) : undefined;
  };
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    disabledCommands: ['STARTTLS'],
    onAuth({ username, password }, { secure }, done) {
      logins.push({ secure });
      done(password === PASSWORD ? null : new Error(`${password} is wrong`), { user: username });
    },
    onRcptTo: ({ address }, _, done) => done(answer(address)),
    onData(stream, { envelope }, done) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      void simpleParser(stream).then((mail) => {
        mails.push({ ...mail, recipients });
        done(answer('DATA'));
      });
    },
    ...options,
  });
  servers.push(server);
  // A client that distrusts the certificate hangs up.
  server.on('error', () => {});
  await once(server.listen(0, host), 'listening');
  const { port } = server.server.address() as AddressInfo;
  const url = (password?: string) =>
    `${options.secure ? 'smtps' : 'smtp'}://${password ? `me:${encodeURIComponent(password)}@` : ''}${host}:${port}`;
  return { url, mails, logins, refusals };
}
