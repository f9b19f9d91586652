import type { Alert } from '#model';
import { clipped, LINK_WORDS, partsOf } from '../wording.js';
import { overHttp, type HttpChannel } from './http.js';

// Teams takes 28 KB. A workflow answers 202 before it posts, so a larger card would be lost unseen.
const MAX_BYTES = 26_000;
const MAX_LINE_CHARACTERS = 2048;

/** The webhook of a workflow, which takes a message with an Adaptive Card, at most four times a second. */
export const teams: HttpChannel = overHttp({
  takes: ['headers'],
  spacingMs: 250,
  // Of the step that posts the card, which comes after the workflow has answered.
  quota: { messages: 25, withinMs: 300_000 },
  request(alert, { url }) {
    for (let most = MAX_LINE_CHARACTERS; ; most /= 2) {
      const attachment = {
        contentType: 'application/vnd.microsoft.card.adaptive',
        contentUrl: null,
        content: cardOf(alert, most),
      };
      const body = JSON.stringify({ type: 'message', attachments: [attachment] });
      // The limit holds whether it is counted in UTF-8 or in UTF-16.
      if (Math.max(Buffer.byteLength(body), body.length * 2) <= MAX_BYTES) return { url, body };
    }
  },
});

/**
 * Users' text goes only in a `TextRun`, which has no Markdown, and a card without `entities` mentions nobody.
 * Each line is cut at `most` characters.
 */
function cardOf(alert: Alert, most: number): object {
  const { lead, evidence, findings, facts } = partsOf(alert);
  const paragraph = (lines: string[], style: object = {}): object[] =>
    lines.map((line, index) => ({
      type: 'RichTextBlock',
      ...(index > 0 && { spacing: 'None' }),
      // Within one run, {{DATE(…)}} and {{TIME(…)}} would be evaluated.
      inlines: clipped(line, most)
        .split(/(?<=\{\{)(?=DATE|TIME)/)
        .map((text) => ({ type: 'TextRun', text, ...style })),
    }));
  const { pageUrl } = alert;
  const hasLink = pageUrl && JSON.stringify(pageUrl).length <= MAX_LINE_CHARACTERS;
  return {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    msteams: { width: 'Full' },
    body: [
      ...paragraph([lead], { weight: 'Bolder', size: 'Medium' }),
      ...paragraph([alert.summary]),
      ...paragraph(evidence, { fontType: 'Monospace', size: 'Small' }),
      ...paragraph(findings),
      ...paragraph(hasLink ? [] : [alert.command], { fontType: 'Monospace' }),
      ...paragraph([facts], { isSubtle: true, size: 'Small' }),
    ],
    actions: hasLink ? [{ type: 'Action.OpenUrl', title: LINK_WORDS, url: pageUrl }] : [],
  };
}
