import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { formsOf, formsUnder } from './input-forms.js';

export type InputPath = readonly PropertyKey[];

/** The first thing wrong with a user's input, in words. */
export interface Complaint {
  path: InputPath;
  message: string;
}

/** Parses input that a person wrote. `fail` makes the error, as only the caller knows the file and the line. */
export function parseInput<T>(schema: z.ZodType<T>, input: unknown, fail: (complaint: Complaint) => Error): T {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return result.data;
  throw fail(complaintOf(schema, deepest(result.error.issues)));
}

/** Such as `pipelines.shop.nodes[2]`. */
export function pathText(path: InputPath): string {
  return z.core.toDotPath(path);
}

/** ` Did you mean "x"?` where one of the candidates is close, else the candidates. */
export function suggestion(word: string, candidates: readonly string[]): string {
  if (candidates.length === 0) return '';
  const nearest = closest(word, candidates);
  const isClose = distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 3);
  if (isClose) return ` Did you mean "${nearest}"?`;
  return ` Use one of: ${candidates.slice(0, 20).join(', ')}${candidates.length > 20 ? ', …' : ''}.`;
}

// A misspelt name also makes the right one missing, so it is told first. Of a union's branches, the one that got
// furthest is the one that the user meant.
function deepest(issues: readonly z.core.$ZodIssue[]): z.core.$ZodIssue {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  if (issue.code !== 'invalid_union') return issue;
  const meant = issue.errors.find((branch) =>
    branch.some(({ path, code }) => path.length > 0 || code === 'unrecognized_keys'),
  );
  if (meant === undefined) return issue;
  const inner = deepest(meant);
  return { ...inner, path: [...issue.path, ...inner.path] };
}

/** These sections of a config hold URLs and secrets, and a misplaced one may be anywhere in them. */
const WITH_SECRETS = new Set<unknown>(['access', 'alerts', 'catalogs', 'environments']);

function complaintOf(schema: z.ZodType, issue: z.core.$ZodIssue): Complaint {
  const { path } = issue;
  const subject = path.length === 0 ? 'the top level' : pathText(path);
  if (issue.code === 'unrecognized_keys') {
    const key = issue.keys[0]!;
    return { path: [...path, key], message: `${subject} ${strangerOf(key, issue.input?.[key], keysAt(schema, path))}` };
  }
  if (issue.input === undefined && issue.code !== 'custom') return { path, message: `${subject} is missing. Add it.` };
  const quoted = WITH_SECRETS.has(path[0]) && issue.input !== null ? '' : quote(issue.input);
  return { path, message: `${subject} ${requirementOf(issue)}.${quoted}` };
}

/** In YAML's `{ }`, a comma or a missing space turns part of a value into a name that has none. */
function strangerOf(key: string, value: unknown, known: string[]): string {
  const [name = ''] = key.split(/[:=]/);
  if (name !== key && known.includes(name)) return `needs a colon and a space after "${name}".`;
  const isPartOfValue = value === null && !/^[a-z]+$/i.test(key);
  const comma = ' In { } a comma ends a value: write numbers with a decimal point, and put other text in quotes.';
  return `has no setting "${key}".${isPartOfValue ? comma : suggestion(key, known)}`;
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'names with their settings',
  record: 'names with their settings',
};

function requirementOf(issue: z.core.$ZodIssue): string {
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_key') return `has a name that ${requirementOf(issue.issues[0]!)}`;
  // The model's own messages continue a sentence, and zod's begin one.
  if (!/^[A-Z]/.test(issue.message)) return issue.message;
  if (issue.code === 'invalid_type') return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'too_small' && issue.origin === 'string' && issue.minimum === 1) return 'must not be empty';
  if (issue.code === 'too_small' && typeof issue.input === 'number')
    return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
  if (issue.code === 'too_big' && typeof issue.input === 'number')
    return `must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
  return `is not valid: ${issue.message.toLowerCase()}`;
}

function quote(input: unknown): string {
  if (input === null) return ' It is empty.';
  if (typeof input === 'number') return ` It is ${input}.`;
  return typeof input === 'object' || input === undefined ? '' : ` It is ${JSON.stringify(input).slice(0, 60)}.`;
}

/** The names that the object at `path` may have. */
function keysAt(schema: z.ZodType, path: InputPath): string[] {
  return path
    .reduce(formsUnder, formsOf(schema))
    .flatMap((form) => (form instanceof z.ZodObject ? Object.keys(form.shape) : []));
}

/** Undefined for text that is not JSON. The parser's error is dropped, as it quotes the text. */
export function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
