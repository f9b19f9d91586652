import { listed, LOGIC_WORDS } from '#model';
import type { EventRule } from '../rule.js';

/** A node's logic changed, and so did its output. */
export const logicChanged: EventRule = {
  kind: 'event',
  name: 'logicChanged',
  severity: 'warn',
  family: 'logic',
  detect({ diff: { logic, table } }) {
    if (logic.length === 0 || table?.status !== 'different') return [];
    const before = logic.map((change) => change.before).join(' ');
    const after = logic.map((change) => change.after).join(' ');
    const message = `its ${listed(logic.map(({ kind }) => LOGIC_WORDS[kind]))} changed, and so did its output`;
    return [{ column: null, before, after, message }];
  },
};
