import type { EventRule } from '../rule.js';

export const nodeFailed: EventRule = {
  kind: 'event',
  name: 'nodeFailed',
  severity: 'fail',
  detect({ before, after: { node } }) {
    if (node.status !== 'failed') return [];
    const reason = node.error?.trim().split('\n')[0]?.slice(0, 200);
    const message = reason ? `the node failed: ${reason}` : 'the node failed';
    return [{ column: null, before: before?.node.status ?? null, after: node.status, message }];
  },
};
