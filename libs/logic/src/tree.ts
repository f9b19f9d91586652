/**
 * A part of the parser's tree. An expression is an object with one key, its kind. There are about a thousand kinds, so
 * all but a few are walked as plain data.
 */
export type Tree = Readonly<Record<string, unknown>>;

export function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function treeOf(value: unknown): Tree {
  return isTree(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** An expression's kind and fields. The kind is empty for anything else. */
export function opened(expression: unknown): [kind: string, fields: Tree] {
  const entries = Object.entries(treeOf(expression));
  const [kind, fields] = (entries.length === 1 && entries[0]) || ['', undefined];
  return [kind, treeOf(fields)];
}

/** The text of an identifier, or a function's name. Empty if there is none. */
export function nameIn(identifier: unknown): string {
  const name = isTree(identifier) ? identifier.name : identifier;
  return typeof name === 'string' ? name : '';
}

export function folded(name: string): string {
  return name.toLowerCase();
}

export function bare(expression: unknown): unknown {
  const [kind, fields] = opened(expression);
  return kind === 'paren' || kind === 'annotated' ? bare(fields.this) : expression;
}

/** The terms of a chain of ANDs, or of ORs. */
export function termsOf(expression: unknown, operator = 'and'): unknown[] {
  const [kind, { left, right }] = opened(bare(expression));
  if (kind === operator) return [...termsOf(left, operator), ...termsOf(right, operator)];
  return expression ? [bare(expression)] : [];
}

/** The names of `a.b.c`. */
export function pathOf(expression: unknown): string[] | undefined {
  const [kind, fields] = opened(expression);
  if (kind === 'column') return [fields.table, fields.name].filter(Boolean).map(nameIn);
  const start = kind === 'dot' ? pathOf(fields.this) : undefined;
  return start && [...start, nameIn(fields.field)];
}

export function literalOf(expression: unknown, type: 'string' | 'number'): string | undefined {
  const [kind, fields] = opened(bare(expression));
  return kind === 'literal' && fields.literal_type === type ? String(fields.value) : undefined;
}

/** Whether a field holds a place, a comment or a choice of spelling. */
export function isCosmetic(field: string): boolean {
  return /^span$|comments$|^inferred_type$|^alias_(explicit_as|keyword)$|^double_colon_syntax$|^explicit_asc$/.test(
    field,
  );
}

/** Equal for parts that are written alike. */
export function spellingOf(part: unknown): string {
  return JSON.stringify(part ?? null, (field, value: unknown) => (isCosmetic(field) ? undefined : (value ?? null)));
}
