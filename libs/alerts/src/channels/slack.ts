import { DEFAULT_ENVIRONMENT, type Alert } from '#model';
import { clipped, findingLines, RESOLUTION_WORDS } from '../wording.js';
import type { Channel } from './channel.js';

// Slack refuses a message that has a longer text in a block.
const MAX_TEXT_CHARACTERS = 3000;
const SHOWN_FINDINGS = 5;

/**
 * An incoming webhook. Users' text goes only in `plain_text` objects, where Slack reads no markup, and escaped in the
 * notification's text, for which markup and the linking of bare URLs and names are off.
 */
export const slack: Channel = {
  spacingMs: 1000,
  // Such as channel_is_archived and no_service.
  reasons: /^[a-z]+(_[a-z]+)+$/,
  request(alert, { url }) {
    const headline = `${leadOf(alert)} ${alert.summary}`;
    const findings = alert.resolution === null ? [findingLines(alert, SHOWN_FINDINGS).join('\n')] : [];
    const evidence = alert.evidence ? [alert.evidence.join('\n')] : [];
    const owner = alert.owner === null ? [] : [`owner ${alert.owner}`];
    const facts = [`run ${alert.runId}`, ...owner, `incident ${alert.incidentId}`].join(' · ');
    const message = {
      text: escaped(headline),
      mrkdwn: false,
      parse: 'none',
      unfurl_links: false,
      unfurl_media: false,
      blocks: [
        ...[headline, ...evidence, ...findings].map((text) => ({ type: 'section', text: plain(text) })),
        { type: 'context', elements: [linkOf(alert), plain(facts)] },
      ],
    };
    return { url, body: JSON.stringify(message) };
  },
};

function leadOf({ type, severity, resolution, pipeline, environment }: Alert): string {
  const where = environment === DEFAULT_ENVIRONMENT ? pipeline : `${pipeline} (${environment})`;
  if (resolution === 'adopted' || resolution === 'moved')
    return `⚪ ${where}: closed, as ${RESOLUTION_WORDS[resolution]}.`;
  if (resolution !== null) return `✅ ${where}: resolved, as ${RESOLUTION_WORDS[resolution]}.`;
  if (type === 'driftline.incident.escalated') return `🔴 ${where} now fails.`;
  if (type === 'driftline.incident.updated') return `${severity === 'fail' ? '🔴' : '🟡'} ${where} has a new finding.`;
  return severity === 'fail' ? `🔴 ${where} fails.` : `🟡 ${where} has a warning.`;
}

function linkOf({ url, pageUrl = url, command }: Alert): object {
  const link = pageUrl === null ? null : `<${pageUrl.replaceAll('&', '&amp;')}|See the run>`;
  if (link === null || link.length > MAX_TEXT_CHARACTERS) return plain(command);
  return { type: 'mrkdwn', text: link, verbatim: true };
}

const plain = (text: string): object => ({ type: 'plain_text', text: escaped(text), emoji: false });

function escaped(text: string): string {
  const whole = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return clipped(whole, MAX_TEXT_CHARACTERS).replace(/&[a-z]*…$/, '…');
}
