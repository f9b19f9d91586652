import type { RunNode } from '#model';

/** What `stableCompiledSql` leaves in place of the parts that differ from run to run, with the space that it adds. */
const PLACEHOLDER = /(\n<incremental>\n| <ephemeral>|<(?:schema|database|invocation_id|run_started_at)>)/;
const JINJA_INPUTS = /(?:\n<[^\n]+ '[\da-f]{8}'>)*$/;
const INCREMENTAL = '\n<incremental>\n';

interface Filled {
  placeholder: string;
  text: string;
}

/**
 * A model's earlier query as dbt would have compiled it for the later run: at that run's moment, and as a full or an
 * incremental build like it. The two then differ only by the edit. Undefined where no placeholder can be filled.
 */
export function earlierSql(before: RunNode, after: RunNode): string | undefined {
  const parts = partsOf(before);
  const [own, later] = [fillingsOf(before), fillingsOf(after)];
  if (parts.length === 1 || !later) return undefined;
  const seen: string[] = [];
  const filled = parts.map((part, at) => {
    if (at % 2 === 0) return part;
    const index = seen.filter((one) => one === part).length;
    seen.push(part);
    const was = textsOf(own, part)[index];
    const texts = textsOf(later, part);
    const isFullBuild = texts.every((text) => text.trim() === '');
    if (part === INCREMENTAL) return isFullBuild || hasSameSwitches(before, after) ? (texts[index] ?? was) : was;
    // A moment may be written as a day or as a time.
    const alike = texts.filter((text) => was === undefined || text.length === was.length);
    const now = [texts[index], ...alike].find((text) => text !== undefined && alike.includes(text));
    return /invocation_id|run_started_at/.test(part) ? (now ?? was) : (was ?? now);
  });
  return filled.includes(undefined) ? undefined : filled.join('');
}

const partsOf = ({ compiledSql = '' }: RunNode): string[] => compiledSql.replace(JINJA_INPUTS, '').split(PLACEHOLDER);

const textsOf = (fillings: Filled[] | undefined, placeholder: string): string[] =>
  (fillings ?? []).filter((one) => one.placeholder === placeholder).map(({ text }) => text);

/** What stood in each placeholder when the node ran. */
function fillingsOf(node: RunNode): Filled[] | undefined {
  const [first = '', ...rest] = partsOf(node);
  const { executedSql: sql } = node;
  if (!sql?.startsWith(first)) return undefined;
  const fillings: Filled[] = [];
  let at = first.length;
  for (let index = 0; index < rest.length; index += 2) {
    const [placeholder = '', next = ''] = rest.slice(index, index + 2);
    const end = index + 2 === rest.length ? sql.lastIndexOf(next) : sql.indexOf(next, at);
    if (end < at) return undefined;
    fillings.push({ placeholder, text: sql.slice(at, end) });
    at = end + next.length;
  }
  return fillings;
}

/** Whether the Jinja that tells an incremental build from a full one is as it was, and so is no part of the edit. */
function hasSameSwitches(before: RunNode, after: RunNode): boolean {
  const switchesOf = (node: RunNode): string => {
    const { sql = '', compiledSql = '' } = node;
    const plain = new Set(partsOf(node).flatMap(linesOf));
    // Jinja that is nowhere in a block, such as a `ref`, shows in the compiled text.
    const blocks = /\{%[^]*%\}/.exec(sql)?.[0] ?? sql;
    const hidden = linesOf(blocks).filter((line) => !plain.has(line));
    return JSON.stringify([hidden, JINJA_INPUTS.exec(compiledSql)?.[0]]);
  };
  return switchesOf(before) === switchesOf(after);
}

const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
