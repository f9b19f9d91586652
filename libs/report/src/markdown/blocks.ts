import { formatNumber } from '#model';
import { printable } from '../terminal/text.js';

/** GitHub refuses a comment of over 65,536 characters. */
const MAX_LENGTH = 60_000;
export const MAX_LINES = 100;

/** As many of the blocks as fit in a pull request's comment. */
export function comment(given: readonly string[]): string {
  const blocks = given.filter((block) => block !== '');
  let length = 0;
  const fitting = blocks.filter((block) => (length += block.length + 2) <= MAX_LENGTH);
  return [
    ...fitting,
    ...(fitting.length < blocks.length ? ['The rest does not fit in a comment. The JSON report has it.'] : []),
  ].join('\n\n');
}

/** Empty where there is nothing to fold. */
export function folded(title: string, given: readonly string[], open: boolean): string {
  const body = given.filter((block) => block !== '');
  if (body.length === 0) return '';
  return [`<details${open ? ' open' : ''}><summary>${html(title)}</summary>`, ...body, '</details>'].join('\n\n');
}

export function table(titles: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const more = rows.length > MAX_LINES ? [[`and ${formatNumber(rows.length - MAX_LINES)} more`]] : [];
  const lines = [titles, titles.map(() => '---'), ...rows.slice(0, MAX_LINES), ...more];
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** Lines of a diff. The fence is longer than any run of backticks in the user's SQL. */
export function diffBlock(given: readonly string[]): string {
  const lines = given.map((line) => printable(line.replaceAll('\t', '  ')));
  const shown = [...lines.slice(0, MAX_LINES), ...(lines.length > MAX_LINES ? ['…'] : [])].join('\n');
  const fence = '`'.repeat((shown.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}diff\n${shown}\n${fence}`;
}

/** Two `~` on a line would strike out what is between them. */
export const plain = (figure: string): string => figure.replaceAll(/[~>]/g, '\\$&');

/** A user's text as code, in which nothing is markup, a link or a mention. */
export function code(text: string): string {
  if (text === '') return '';
  return /[`|<>\\[\]]/.test(printable(text)) ? html(text) : `\`${printable(text)}\``;
}

function html(text: string): string {
  return `<code>${printable(text).replaceAll(/[`|<>\\[\]&*_~@#$!:]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</code>`;
}
