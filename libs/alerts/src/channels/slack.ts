import type { Alert } from '#model';
import { clipped, LINK_WORDS, partsOf } from '../wording.js';
import { overHttp, type HttpChannel } from './http.js';

// Slack refuses a message that has a longer text in a block.
const MAX_TEXT_CHARACTERS = 3000;

/**
 * An incoming webhook. Users' text goes only in `plain_text` objects, where Slack reads no markup, and escaped in the
 * notification's text, for which markup and the linking of bare URLs and names are off.
 */
export const slack: HttpChannel = overHttp({
  takes: ['headers'],
  spacingMs: 1000,
  // Such as channel_is_archived and no_service.
  reasons: /^[a-z]+(_[a-z]+)+$/,
  request(alert, { url }) {
    const { lead, evidence, findings, facts } = partsOf(alert);
    const headline = `${lead} ${alert.summary}`;
    const sections = [[headline], evidence, findings].filter((lines) => lines.length > 0);
    const message = {
      text: escaped(headline),
      mrkdwn: false,
      parse: 'none',
      unfurl_links: false,
      unfurl_media: false,
      blocks: [
        ...sections.map((lines) => ({ type: 'section', text: plain(lines.join('\n')) })),
        { type: 'context', elements: [linkOf(alert), plain(facts)] },
      ],
    };
    return { url, body: JSON.stringify(message) };
  },
});

function linkOf({ url, pageUrl = url, command }: Alert): object {
  const link = pageUrl === null ? null : `<${pageUrl.replaceAll('&', '&amp;')}|${LINK_WORDS}>`;
  if (link === null || link.length > MAX_TEXT_CHARACTERS) return plain(command);
  return { type: 'mrkdwn', text: link, verbatim: true };
}

const plain = (text: string): object => ({ type: 'plain_text', text: escaped(text), emoji: false });

function escaped(text: string): string {
  const whole = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return clipped(whole, MAX_TEXT_CHARACTERS).replace(/&[a-z]*…$/, '…');
}
