/** What `value` can bind. */
export type Parameter = string | number | bigint | boolean | Uint8Array | null | readonly string[];

/** What must be done before a query runs, such as fetching a file that it reads. */
export type Preparation = (signal?: AbortSignal) => Promise<void>;

type Bound = { readonly parameter: Parameter };
type Quoted = { readonly kind: keyof Quoting; readonly text: string };
type Part = string | Bound | Quoted | Preparation;

/** How an engine's SQL spells an identifier and a text. */
export type Quoting = Record<'name' | 'text', (text: string) => string>;

const STANDARD: Quoting = {
  name: (text) => `"${text.replaceAll('"', '""')}"`,
  text: (text) => `'${text.replaceAll("'", "''")}'`,
};

/** A piece of SQL. Only the functions of this file make one, so a user's text cannot become SQL by accident. */
class Sql {
  constructor(readonly parts: readonly Part[]) {}

  preparations(): Preparation[] {
    return [...new Set(this.parts.filter((part) => typeof part === 'function'))];
  }

  /** The text with `$1`, `$2`, … and the values for them. A fragment used twice is bound once. */
  compile(quoting: Quoting = STANDARD): { text: string; parameters: Parameter[] } {
    const numbers = new Map<Bound, number>();
    const pieces = this.parts.map((part) => {
      if (typeof part === 'string') return part;
      if (typeof part === 'function') return '';
      if ('kind' in part) return quoting[part.kind](part.text);
      if (!numbers.has(part)) numbers.set(part, numbers.size + 1);
      return `$${numbers.get(part)}`;
    });
    return { text: pieces.join(''), parameters: [...numbers.keys()].map((part) => part.parameter) };
  }
}
export type { Sql };

export function sql(texts: TemplateStringsArray, ...fragments: Sql[]): Sql {
  const parts: Part[] = [];
  for (const [index, text] of texts.entries()) {
    parts.push(text);
    append(parts, fragments[index]);
  }
  return new Sql(parts);
}

/** A quoted identifier. */
export function name(identifier: string): Sql {
  return new Sql([{ kind: 'name', text: identifier }]);
}

/** A bound parameter. */
export function value(parameter: Parameter): Sql {
  return new Sql([{ parameter }]);
}

/** A literal, for the places where DuckDB takes no parameter: settings, type arguments, views. */
export function literal(constant: string | number | bigint): Sql {
  if (typeof constant === 'string') return new Sql([{ kind: 'text', text: constant }]);
  return new Sql([constant < 0 ? `(${constant})` : `${constant}`]);
}

/** No text. A query that holds it waits for `preparation`. */
export function after(preparation: Preparation): Sql {
  return new Sql([preparation]);
}

export function join(fragments: readonly Sql[], separator: Sql = sql`, `): Sql {
  const parts: Part[] = [];
  for (const [index, fragment] of fragments.entries()) {
    if (index > 0) append(parts, separator);
    append(parts, fragment);
  }
  return new Sql(parts);
}

/** `flatMap` takes several times as long, and a spread of a wide table's parts would overflow the stack. */
function append(parts: Part[], fragment: Sql | undefined): void {
  for (const part of fragment?.parts ?? []) parts.push(part);
}

/** Text whose syntax tree the caller has vetted. Outside a `ConfinedDatabase`, only as DuckDB printed that tree. */
export function printedSql(text: string): Sql {
  return new Sql([text]);
}
