import type { EventRule } from '../rule.js';

const MAX_REASON = 200;

export const nodeFailed: EventRule = {
  kind: 'event',
  name: 'nodeFailed',
  severity: 'fail',
  detect({ before, after: { node } }) {
    if (node.status !== 'failed') return [];
    const reason = node.error && gistOf(node.error);
    const message = reason ? `the node failed: ${reason}` : 'the node failed';
    return [{ column: null, before: before?.node.status ?? null, after: node.status, message }];
  },
};

/** Its first line. One that ends in a colon only announces the lines below it. */
function gistOf(error: string): string {
  const [first = '', ...rest] = error
    .trim()
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  const text = first.endsWith(':') ? [first, ...rest].join(' ') : first;
  return text.length > MAX_REASON ? `${text.slice(0, MAX_REASON)}…` : text;
}
