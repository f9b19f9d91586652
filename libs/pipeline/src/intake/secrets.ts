import { MASKED, type RunNode } from '#model';

const WORDS = String.raw`passw(?:or)?d|pwd|secret|token|credentials?|authorization|(?:api|access|account|private|secret|signing)[-_. ]?key(?:[-_ ]?id)?|connection[-_ ]?string`;
const SECRET_NAME = new RegExp(String.raw`(?:${WORDS})$`, 'i');
const IN_URL = /(\b[a-z][a-z\d+.-]{0,30}:\/\/[^\s:/@'"]*:)[^\s@'"/]+(?=@)/gi;
const IN_SETTINGS = new RegExp(String.raw`((?:${WORDS}|\bsig)=)[^\s;&'"]+`, 'gi');
// Such as `PASSWORD 'x'` and `"secret" "x"`. With `=`, only a password counts: `token = 'a'` is an ordinary filter.
const IN_SQL = new RegExp(
  String.raw`((?:(?:${WORDS})['"]?\s+|(?:passw(?:or)?d|secret\w*)['"]?\s*(?:=>?|:)\s*)')(?:[^']|'')+(?=')`,
  'gi',
);

/** Shorter ones would be found in ordinary words. */
const MIN_SOUGHT_LENGTH = 6;

/**
 * A node that is safe to store. A setting is secret by its name, and its value is then hidden wherever else it appears.
 * So are passwords in URLs, connection strings and SQL. A secret that changes is therefore no change of logic.
 */
export function withoutSecrets(node: RunNode): RunNode {
  const found = new Set<string>();
  const hidden = mapTexts([node.config, node.transformations] as const, (text, isSecret) => {
    if (isSecret && text.length >= MIN_SOUGHT_LENGTH) found.add(text);
    return isSecret ? MASKED : text;
  });
  const secrets = [...found].sort((a, b) => b.length - a.length);
  const scrub = (text: string): string =>
    secrets
      .reduce((rest, secret) => rest.replaceAll(secret, MASKED), text)
      .replace(IN_URL, `$1${MASKED}`)
      .replace(IN_SETTINGS, `$1${MASKED}`)
      .replace(IN_SQL, `$1${MASKED}`);
  const [config, transformations] = mapTexts(hidden, scrub);
  const { sql, compiledSql, executedSql, error, relation } = node;
  return { ...node, config, transformations, ...mapTexts({ sql, compiledSql, executedSql, error, relation }, scrub) };
}

function mapTexts<T>(value: T, change: (text: string, isSecret: boolean) => string, isSecret = false): T {
  if (typeof value === 'string' || (isSecret && typeof value === 'number')) return change(String(value), isSecret) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, isSecret)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([name, inner]) => [
    name,
    mapTexts(inner, change, isSecret || SECRET_NAME.test(name)),
  ]);
  return Object.fromEntries(entries) as T;
}
