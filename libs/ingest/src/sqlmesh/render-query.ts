import type { SqlmeshDefinition } from '#sources';

/** Where a model's `python_env` has the variables that it uses, each as a Python dictionary. The later one wins. */
export const VARIABLES = ['__sqlmesh__vars__', '__sqlmesh__blueprint__vars__'];

export interface Rendered {
  compiledSql: string;
  /** With the bounds of a batch filled in so that it covers all time, and so gives the whole table. */
  executedSql: string;
  /** No macro is left in `executedSql`. */
  isWhole: boolean;
}

/** A variable as a literal, and as the text that `@{name}` puts in a name. */
type Values = Map<string, { sql: string; text: string }>;

const MACRO =
  /'(?:[^']|'')*'|"(?:[^"]|"")*"|--.*|\/\*[^]*?\*\/|@(?:BLUEPRINT_)?VAR\(\s*'(\w+)'\s*(?:,\s*('(?:[^']|'')*'|[^()']+?)\s*)?\)|@\{(\w+)\}|@(\w+)\b(?!\()/gi;

/** The state holds a query as it was written. Variables are filled in here; a macro that is a function needs Python. */
export function renderQuery(
  query: string,
  { python_env: code, pre_statements: statements }: SqlmeshDefinition,
): Rendered {
  const values: Values = new Map(VARIABLES.flatMap((name) => scalarsIn(code[name]?.payload ?? '')));
  for (const statement of statements ?? []) {
    const [, name, expression] = /^@DEF\(\s*(\w+)\s*,\s*(.*?)\s*\);?$/is.exec(statement) ?? [];
    if (name === undefined || expression === undefined || expression.includes('->')) continue;
    const sql = filled(expression, values);
    // SQLMesh puts no brackets around it.
    values.set(name.toLowerCase(), { sql, text: sql.replace(/^'(.*)'$/s, '$1') });
  }
  const compiledSql = filled(query, values);
  const executedSql = filled(compiledSql, TIMES);
  const bare = executedSql.replaceAll(MACRO, (whole) => (whole.startsWith('@') ? whole : ''));
  return { compiledSql, executedSql, isWhole: !/@[\w{']|JINJA_QUERY_BEGIN/i.test(bare) };
}

function filled(sql: string, values: Values): string {
  return sql.replaceAll(MACRO, (whole, called?: string, fallback?: string, inName?: string, plain?: string) => {
    const asText = (call: string, name: string): string => values.get(name.toLowerCase())?.text || call;
    if (inName || whole.startsWith('"')) return whole.replaceAll(/@\{(\w+)\}/g, asText);
    const name = (called ?? plain)?.toLowerCase();
    if (name === undefined) return whole;
    return values.has(name) ? values.get(name)?.sql || whole : (fallback ?? whole);
  });
}

const bound = (edge: string, day: string, time: string): [string, string][] => [
  [`${edge}_ds`, `'${day}'`],
  [`${edge}_date`, `cast('${day}' as date)`],
  [`${edge}_ts`, `'${day} ${time}'`],
  [`${edge}_tstz`, `'${day} ${time}+00:00'`],
  [`${edge}_dt`, `cast('${day} ${time}+00:00' as timestamptz)`],
  [`${edge}_dtntz`, `cast('${day} ${time}' as timestamp)`],
  [`${edge}_epoch`, String(Date.parse(`${day}T${time}Z`) / 1000)],
  [`${edge}_millis`, String(Date.parse(`${day}T${time}Z`))],
];

const TIMES: Values = new Map(
  [
    ...bound('start', '1970-01-01', '00:00:00'),
    ...bound('end', '2099-12-31', '23:59:59'),
    ...['ds', 'date'].map((form) => [`execution_${form}`, 'current_date'] as const),
    ...['ts', 'tstz', 'dt', 'dtntz'].map((form) => [`execution_${form}`, 'current_timestamp'] as const),
  ].map(([name, sql]) => [name, { sql, text: sql.replaceAll("'", '') }]),
);

const PYTHON_WORDS = new Map([
  ['True', 'TRUE'],
  ['False', 'FALSE'],
  ['None', 'NULL'],
]);

/** The entries of a Python dictionary. One that is no text, number, truth or SQL has an empty `sql`. */
function scalarsIn(dictionary: string): [string, { sql: string; text: string }][] {
  const words = dictionary.match(/'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[\w.+-]+|\S/g) ?? [];
  const textOf = (word = ''): string =>
    word.slice(1, -1).replaceAll(/\\(.)/g, (_, escaped: string) => ({ n: '\n', t: '\t' })[escaped] ?? escaped);
  let depth = 0;
  return words.flatMap((word, at): [string, { sql: string; text: string }][] => {
    depth += Number('{[('.includes(word)) - Number('}])'.includes(word));
    if (word !== ':' || depth !== 1) return [];
    const [name, given = ''] = [textOf(words[at - 1]).toLowerCase(), words[at + 1]];
    if (/^['"]/.test(given)) return [[name, { sql: `'${textOf(given).replaceAll("'", "''")}'`, text: textOf(given) }]];
    // `SqlValue(sql='…')`. A negative number needs brackets, as `1-@n` would start a comment.
    const number = /^-?\d/.test(given) ? given.replace(/^-.*/, '($&)') : '';
    const sql = given === 'SqlValue' ? textOf(words[at + 5]) : (PYTHON_WORDS.get(given) ?? number);
    return [[name, { sql, text: sql.replace(/^'(.*)'$/s, '$1') }]];
  });
}
