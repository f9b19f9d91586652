import { counted, MASKED, may, SCHEMA_RULES } from '#model';
import type { Caller, ColumnProfile, Finding, Problem, Row, RunDiff, TableDiff } from '#model';
import { storyOf, summarize } from '#report';

type Part = Record<string, unknown>;

/**
 * An answer without the cells of the pipelines for which the caller lacks `rows`. It knows the model's parts by their
 * fields, so it holds in whatever a route wraps them. A part is of the nearest pipeline that is named around it.
 */
export function shownTo(caller: Caller, answer: unknown, pipeline?: string): unknown {
  if (may(caller, 'rows')) return answer;
  const show = (value: unknown, around: string | undefined): unknown => {
    if (Array.isArray(value)) return value.map((item) => show(item, around));
    if (typeof value !== 'object' || value === null) return value;
    const part = value as Part;
    const named = part['pipeline'] ?? (part['run'] as Part | undefined)?.['pipeline'];
    const own = typeof named === 'string' ? named : around;
    const inner = Object.entries(part).map(([name, field]) => [name, CELLS.has(name) ? field : show(field, own)]);
    const shown: Part = Object.fromEntries(inner);
    return may(caller, 'rows', own) ? shown : withoutValues(shown);
  };
  return show(answer, pipeline);
}

/** What lies in these fields is users' data, in which a column may be called `pipeline`. */
const CELLS = new Set(['samples', 'segment', 'keys', 'top', 'before', 'after', 'min', 'max', 'value', 'where']);

/** Its inner parts have lost theirs. */
function withoutValues(part: Part): unknown {
  const has = (field: string, type: string): boolean => typeof part[field] === type;
  if (has('rule', 'string') && has('message', 'string')) return findingWithout(part as Finding);
  if (has('basis', 'string') && has('samples', 'object')) return tableWithout(part as TableDiff);
  if (has('distinctIsExact', 'boolean')) return columnWithout(part as ColumnProfile);
  if (Array.isArray(part['keys'])) return { ...part, keys: (part['keys'] as Row[]).map(maskedRow) };
  if (has('how', 'string')) return { ...part, how: undefined };
  // An engine's error can quote the cell at which a replay failed.
  if (has('basis', 'string') && has('reason', 'string')) return { ...part, reason: 'it could not be replayed' };
  return has('summary', 'string') ? { ...part, summary: summaryWithout(part as unknown as Summarized) } : part;
}

/** The rules whose findings give only names, types, counts and sums. Any other may quote a cell. */
const QUOTES_NO_CELL = [
  ...SCHEMA_RULES,
  'rowCount',
  'rowsChanged',
  'repeatedKeys',
  'nullRate',
  'distinctCount',
  'columnSum',
  'freshness',
  'duration',
  'nodeRemoved',
  'inputStale',
  'testFailed',
];

const PLAIN_WORDS: Record<string, (subject: string) => string> = {
  rowsRemoved: () => 'rows were removed',
  columnMean: (subject) => `the numbers in ${subject} moved`,
  distributionShift: (subject) => `the values of ${subject} shifted`,
  categoryAdded: (subject) => `${subject} has a new value`,
  categoryVanished: (subject) => `${subject} lost a value`,
  textShape: (subject) => `the text in ${subject} has an unusual shape`,
  tableUnreadable: () => 'its table could not be read',
  checkFailed: () => 'its table could not be checked',
  nodeFailed: () => 'it failed',
  logicChanged: () => 'its logic changed, and so did its output',
};

function findingWithout(finding: Finding): Finding {
  const { rule, column, segment, before, after } = finding;
  if (!segment && QUOTES_NO_CELL.includes(rule)) return finding;
  const words = PLAIN_WORDS[rule]?.(column ?? 'a column') ?? `${rule} was raised${column ? ` on ${column}` : ''}`;
  return {
    ...finding,
    ...(segment && { segment: maskedRow(segment) }),
    observed: null,
    threshold: null,
    band: undefined,
    before: before === null ? null : MASKED,
    after: after === null ? null : MASKED,
    message: segment ? `${words} in one segment` : words,
  };
}

const maskedRow = (row: Row): Row => Object.fromEntries(Object.keys(row).map((name) => [name, MASKED]));

function tableWithout(table: TableDiff): TableDiff {
  const hide = ({ code }: Problem): Problem => ({ code, message: `The role "rows" shows the details of ${code}.` });
  return {
    ...table,
    samples: { added: [], removed: [], changed: [] },
    explanations: [],
    warnings: table.warnings.map(hide),
    error: table.error && hide(table.error),
  };
}

/** Each quantile is some row's value, and those of a short table are all its values. */
function columnWithout(column: ColumnProfile): ColumnProfile {
  return { ...column, top: [], min: null, max: null, numeric: column.numeric && { ...column.numeric, quantiles: [] } };
}

/** A run's report or its line in a list, or an incident with or without its findings. */
interface Summarized {
  summary: string;
  pipeline?: string;
  source?: string;
  sources?: string[];
  findings?: number | Finding[];
  nodes?: unknown[];
}

/** A summary quotes findings, so it is told anew from what is left of them. */
function summaryWithout(part: Summarized): string {
  const { summary, pipeline, sources, source = sources?.[0], findings, nodes } = part;
  if (Array.isArray(findings) && nodes) return findings.length > 0 ? summarize(part as RunDiff) : summary;
  if (typeof findings === 'number')
    return findings > 0 ? `${counted(findings, 'finding')}.${source ? ` The cause is ${source}.` : ''}` : summary;
  if (source === undefined) return summary;
  const own = findings?.filter((one) => (one as Finding & Summarized).pipeline === pipeline) ?? [];
  return own.length > 0 ? storyOf(source, own, []) : `The cause is ${source}.`;
}
