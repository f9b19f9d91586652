import { createHash } from 'node:crypto';
import { structuredPatch } from 'diff';
import { stringify } from 'safe-stable-stringify';
import type { LogicChange, RunNode } from '#model';
import { sqlTokens } from './sql-tokens.js';

interface Logic {
  /** Equal where the logic is the same. */
  meaning: string;
  text: string;
}

/** How a node's SQL, config and transformations changed. Logic that either side does not give is unknown, not changed. */
export function diffLogic(before: RunNode, after: RunNode): LogicChange[] {
  const [left, right] = [logicOf(before), logicOf(after)];
  return (['sql', 'config', 'transformation'] as const).flatMap((kind) => {
    const at = left[kind].findIndex(
      (logic, index) => logic && right[kind][index] && logic.meaning !== right[kind][index].meaning,
    );
    const [was, now] = [left[kind][at], right[kind][at]];
    if (was === undefined || now === undefined) return [];
    return [
      { kind, before: shortHash(was.meaning), after: shortHash(now.meaning), diff: textDiff(was.text, now.text) },
    ];
  });
}

/** Each kind's texts, the most readable first. */
function logicOf({
  sql,
  compiledSql,
  config,
  transformations,
}: RunNode): Record<LogicChange['kind'], (Logic | undefined)[]> {
  const settings = config && Object.entries(config).filter(([name]) => !PROSE.has(name));
  return {
    sql: [sql, compiledSql].map((text) =>
      text === undefined ? undefined : { meaning: JSON.stringify(sqlTokens(text)), text },
    ),
    config: [settings && jsonLogic(Object.fromEntries(settings))],
    transformation: [transformations && jsonLogic(transformations)],
  };
}

const PROSE = new Set(['description', 'doc', 'docs']);

function jsonLogic(value: object): Logic {
  const text = stringify(value, null, 2);
  return { meaning: text, text };
}

const MAX_EDITED_LINES = 2000;

function textDiff(before: string, after: string): string {
  const lines = (text: string): string => `${text.replaceAll('\r\n', '\n').trimEnd()}\n`;
  const options = { context: 2, maxEditLength: MAX_EDITED_LINES };
  const patch = structuredPatch('', '', lines(before), lines(after), '', '', options);
  if (patch === undefined) return `@@ more than ${MAX_EDITED_LINES} lines differ @@`;
  return patch.hunks
    .flatMap((hunk) => [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines])
    .join('\n');
}

const shortHash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 12);
