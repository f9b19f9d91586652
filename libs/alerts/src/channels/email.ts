import type { MailComposerOptions } from 'nodemailer/lib/mail-composer';
import { z } from 'zod';
import type { Alert } from '#model';
import { digestOf } from '../routes.js';
import { clipped, LINK_WORDS, partsOf, whereOf } from '../wording.js';
import type { Channel } from './channel.js';
import { smtpServerOf, submit } from './smtp.js';

const MAX_SUBJECT_CHARACTERS = 200;

interface Mailbox {
  name: string;
  address: string;
}

/** A mail to one recipient, as text and as HTML. An incident's mails make one thread. */
export const email: Channel = {
  takes: ['from', 'to'],
  spacingMs: 0,
  // A relay may hold back its greeting to catch spammers, and scan a mail before it takes it.
  timeoutMs: 45_000,
  endpoint({ route, written, read }) {
    const url = 'must be smtp://HOST:PORT or smtps://HOST:PORT, with any USER:PASSWORD@ percent-encoded.';
    const server = read(['url'], written.url, url, smtpServerOf);
    const address = 'must be one address, such as ana@example.com or "Ana <ana@example.com>".';
    const from = read(['from'], written.from, address, mailboxOf);
    const setting = written.to ? ['to', route.recipient] : ['to'];
    const to = read(setting, written.to?.[route.recipient], `${address} Write several as a list.`, mailboxOf);
    return {
      send: (alert, { signal }) =>
        submit(server, { from, to, ...headOf(alert, route.id, from), ...bodyOf(alert) }, signal),
    };
  },
};

function mailboxOf(text: string): Mailbox {
  const [, quoted, bare, address = text] = /^(?:"([^"\p{Cc}]*)" *|([^"<>@\p{Cc}]*))<(.*)>$/u.exec(text) ?? [];
  // HTML's pattern lets a dot stand anywhere, and RFC 5321 only between two words.
  const form = z.email({ pattern: z.regexes.html5Email }).regex(/^[^.@]+(\.[^.@]+)*@/, 'Invalid email address');
  return { name: (quoted ?? bare ?? '').trim(), address: form.parse(address) };
}

/** Some mail programs thread by `References`, and others also want the same subject, so it tells no state. */
function headOf(alert: Alert, routeId: string, from: Mailbox): MailComposerOptions {
  const idOf = (name: string): string => `<${name}@${from.address.split('@')[1]}>`;
  const first = idOf(`incident_${digestOf([routeId, alert.incidentId, alert.pipeline, alert.openedAt])}`);
  const topic = `[Driftline] ${whereOf(alert)}: incident at ${alert.source}`;
  const subject = clipped(topic, MAX_SUBJECT_CHARACTERS)
    .replaceAll(/[\p{Cc}\u2028\u2029]+/gu, ' ')
    // A reader would decode what follows as an encoded word of RFC 2047.
    .replaceAll('=?', '= ?');
  // RFC 3834: no out-of-office reply.
  const headers = { 'Auto-Submitted': 'auto-generated' };
  if (alert.type === 'driftline.incident.opened') return { headers, subject, messageId: first };
  return { headers, subject: `Re: ${subject}`, messageId: idOf(alert.id), inReplyTo: first, references: first };
}

function bodyOf(alert: Alert): { text: string; html: string } {
  const { lead, evidence, findings, facts } = partsOf(alert);
  const { summary, pageUrl, command } = alert;
  const paragraphs = [
    [lead],
    [summary],
    evidence,
    findings,
    [pageUrl ? `${LINK_WORDS}: ${pageUrl}` : command],
    [facts],
  ];
  const items = findings.map((line) => `<li>${escaped(line)}</li>`).join('');
  const html = [
    '<!doctype html><html lang="en"><body style="font-family: sans-serif; line-height: 1.4">',
    `<p><strong>${escaped(lead)}</strong></p><p>${escaped(summary)}</p>`,
    evidence.length > 0 ? `<pre style="white-space: pre-wrap">${escaped(evidence.join('\n'))}</pre>` : '',
    items && `<ul>${items}</ul>`,
    pageUrl ? `<p><a href="${escaped(pageUrl)}">${LINK_WORDS}</a></p>` : `<p><code>${escaped(command)}</code></p>`,
    `<p><small>${escaped(facts)}</small></p></body></html>`,
  ];
  const text = paragraphs.filter((lines) => lines.length > 0).map((lines) => `${lines.join('\n')}\n`);
  return { text: text.join('\n'), html: html.join('\n') };
}

const escaped = (text: string): string => text.replaceAll(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
