import { addAbortListener } from 'node:events';
import { unescape } from 'node:querystring';
import type { MailComposerOptions } from 'nodemailer/lib/mail-composer';
import type { SMTPConnectionOptions, SMTPError } from 'nodemailer/lib/smtp-connection';
import { namesThisMachine } from '#model';
import type { Outcome } from '../retry.js';

export interface SmtpServer {
  options: SMTPConnectionOptions;
  login: { user: string; pass: string } | undefined;
}

/** Throws for anything but a host, a port, and a user with a password. */
export function smtpServerOf(text: string): SmtpServer {
  const url = new URL(text);
  const { protocol, hostname, port, username, password } = url;
  const rest = url.pathname.slice(1) + url.search + url.hash;
  if (!/^smtps?:$/.test(protocol) || !hostname || rest || !username !== !password) throw new TypeError('Not SMTP');
  const secure = protocol === 'smtps:';
  const login = password ? { user: unescape(username), pass: unescape(password) } : undefined;
  const isLocal = namesThisMachine(url);
  const options = {
    host: hostname.replace(/^\[(.*)\]$/, '$1'),
    port: Number(port) || (secure ? 465 : 587),
    secure,
    requireTLS: login !== undefined && !isLocal,
    // A machine's own relay tends to offer a certificate that nobody signed.
    ignoreTLS: login === undefined && isLocal,
    // Or a server that has stopped answering would keep a check from exiting.
    socketCloseTimeout: 0,
  };
  return { options, login };
}

/** One mail over a connection of its own, as nodemailer's transports cannot be aborted. */
export async function submit(
  { options, login }: SmtpServer,
  mail: MailComposerOptions,
  signal: AbortSignal,
): Promise<Outcome> {
  const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
  const { default: SMTPConnection } = await import('nodemailer/lib/smtp-connection');
  const message = new MailComposer(mail).compile();
  const connection = new SMTPConnection(options);
  let aborting: Disposable | undefined;
  const failure = await new Promise<SMTPError | null | undefined>((end) => {
    aborting = addAbortListener(signal, () => end(new Error('Aborted')));
    connection.on('error', end);
    const send = (error?: SMTPError | null): void =>
      error ? end(error) : connection.send(message.getEnvelope(), message.createReadStream(), end);
    connection.connect((error) => (error || !login ? send(error) : connection.login({ ...login }, send)));
  });
  aborting?.[Symbol.dispose]();
  // RFC 5321, 4.1.1.10: also after a refusal.
  if (!failure || failure.responseCode) connection.quit();
  connection.close();
  return failure ? outcomeOf(failure) : { result: 'delivered' };
}

/** A missing login, a policy, or a bad sender (RFC 3463). Postfix tells of these only at RCPT TO. */
const OF_ROUTE = /^530|5\.7\.\d+$|5\.1\.[78]$/;

/** Of an answer it quotes only the codes: its words may echo the login. */
function outcomeOf({ code, originalCode, command = '', response = '', responseCode, message }: SMTPError): Outcome {
  if (!responseCode) {
    if (/certificate|altnames/i.test(message)) {
      return { result: 'refused', error: "the server's certificate is not trusted; see NODE_EXTRA_CA_CERTS" };
    }
    return { result: 'failed', error: `cannot connect: ${originalCode ?? code ?? 'the connection failed'}` };
  }
  const codes = /^\d+(?:[ -]\d\.\d{1,3}\.\d{1,3}\b)?/.exec(response)?.[0] ?? '';
  const error = `SMTP ${codes} at ${command === 'CONN' ? 'the greeting' : command}`;
  if (responseCode < 500) return { result: 'failed', error };
  // A refusal of the login, the sender or TLS says nothing against the mail, which waits for the route to be mended.
  const isOfMail = ['RCPT TO', 'DATA'].includes(command) && !OF_ROUTE.test(codes);
  return { result: 'refused', error, isGone: isOfMail };
}
