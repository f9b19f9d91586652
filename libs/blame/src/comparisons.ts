import type { Expression } from '#engines';

/** A column against constants, as text. It holds where it is true of any one of them. */
export interface Comparison {
  column: string;
  operator: '=' | '<' | '<=' | '>' | '>=';
  constants: Constant[];
}

export interface Constant {
  kind: 'number' | 'text' | 'date' | 'timestamp' | 'boolean';
  text: string;
}

type Operator = Comparison['operator'];

/** Each with its mirror image. */
const OPERATORS: Record<string, [Operator, Operator]> = {
  COMPARE_EQUAL: ['=', '='],
  COMPARE_LESSTHAN: ['<', '>'],
  COMPARE_LESSTHANOREQUALTO: ['<=', '>='],
  COMPARE_GREATERTHAN: ['>', '<'],
  COMPARE_GREATERTHANOREQUALTO: ['>=', '<='],
};

const LITERALS: Record<string, Constant['kind']> = {
  INTEGER: 'number',
  NUMERIC: 'number',
  STRING: 'text',
  BOOLEAN: 'boolean',
};

const CASTS = new Map(Object.entries({ date: 'date', timestamp: 'timestamp', timestamptz: 'timestamp' } as const));

/** Simple comparisons that every matching row passes. `complete` says that the filter asks nothing else. */
export function comparisonsOf(filter: Expression): { comparisons: Comparison[]; complete: boolean } {
  const parts = conjuncts(filter).map(simple);
  return { comparisons: parts.flat(), complete: parts.every((part) => part.length > 0) };
}

function conjuncts(node: Expression): Expression[] {
  return node.type === 'CONJUNCTION_AND' ? childrenOf(node).flatMap(conjuncts) : [node];
}

function simple(node: Expression): Comparison[] {
  const member = (name: string): Expression => node[name] as Expression;
  const [operator, mirrored] = OPERATORS[node.type] ?? [];
  if (operator && mirrored) {
    const [left, right] = [member('left'), member('right')];
    return [...comparison(left, operator, [right]), ...comparison(right, mirrored, [left])];
  }
  if (node.type === 'COMPARE_BETWEEN') {
    const ends = [
      comparison(member('input'), '>=', [member('lower')]),
      comparison(member('input'), '<=', [member('upper')]),
    ];
    return ends.every((end) => end.length > 0) ? ends.flat() : [];
  }
  if (node.type === 'COMPARE_IN') {
    const [input, ...list] = childrenOf(node);
    return input ? comparison(input, '=', list) : [];
  }
  if (node.type !== 'CONJUNCTION_OR') return [];
  const branches = childrenOf(node).map(simple);
  const column = branches[0]?.[0]?.column;
  const isList = branches.every(([only]) => only?.operator === '=' && only.column === column);
  if (!isList || column === undefined) return [];
  return [{ column, operator: '=', constants: branches.flat().flatMap(({ constants }) => constants) }];
}

function comparison({ column_names: path }: Expression, operator: Operator, operands: Expression[]): Comparison[] {
  const constants = operands.flatMap((operand) => constantOf(operand) ?? []);
  if (path?.length !== 1 || constants.length < operands.length) return [];
  return path.map((column) => ({ column, operator, constants }));
}

function constantOf(node: Expression): Constant | undefined {
  if (node.class === 'CAST') {
    const inner = constantOf(node['child'] as Expression);
    const type = node['type_expr'] as { type_name?: string; children?: unknown[] } | undefined;
    const kind = CASTS.get(type?.type_name?.toLowerCase() ?? '');
    return kind && inner?.kind === 'text' && !type?.children?.length ? { kind, text: inner.text } : undefined;
  }
  const { kind = '', text } = (node['literal'] ?? {}) as { kind?: string; text?: string };
  return LITERALS[kind] && text !== undefined ? { kind: LITERALS[kind], text } : undefined;
}

function childrenOf(node: Expression): Expression[] {
  return node['children'] as Expression[];
}
