import { diffLogic } from '#causes';
import type { ReviewedEdit, RunNode } from '#model';
import type { Pair } from './pairs.js';
import { hasLogic, isInput } from './sides.js';

/** An edit as the two sides describe it, before any row is read. */
export type Edit = Omit<ReviewedEdit, 'lines' | 'verdict' | 'effect'>;

/** Undefined where the node's logic is as it was, and for an input that only one side lists. */
export function editOf(pair: Pair): Edit | undefined {
  const { base, branch, latest, renamedFrom } = pair;
  const edit = (kind: Edit['kind'], more?: Partial<Edit>): Edit => ({ ...rowsEdit(pair), kind, renamedFrom, ...more });
  if (!base || !branch) return isInput(latest.node) && isSource(pair) ? undefined : edit(base ? 'removed' : 'added');

  const [was, is] = [base.definition, branch.definition];
  const macros = [...(is?.macros ?? [])]
    .filter(([id, code]) => was?.macros.has(id) && was.macros.get(id) !== code)
    .map(([id]) => id.replace(/^macro\.[^.]+\./, ''));
  // With the same code and macros and no variable, only the target or the data can make dbt compile it differently.
  const isAsWritten = is !== undefined && macros.length === 0 && !is.usesVariables;
  const logic = diffLogic(base.node, isAsWritten ? { ...branch.node, compiledSql: undefined } : branch.node);
  const onlyRan = (node: RunNode): RunNode => ({ name: node.name, status: node.status, sql: node.executedSql });
  if (!is && showsOnlyWhatRan(base.node, branch.node))
    logic.push(...diffLogic(onlyRan(base.node), onlyRan(branch.node)));

  if (was?.checksum && is?.checksum && was.checksum !== is.checksum) return edit('rows', { logic });
  if (logic.length + macros.length > 0) return edit('edited', { logic, macros });
  return renamedFrom === undefined ? undefined : edit('renamed');
}

/** The edit of a node whose logic cannot be seen, and whose rows differ. */
export function rowsEdit({ name, latest }: Pair): Edit {
  return { node: name, kind: 'rows', file: latest.definition?.file, logic: [], macros: [] };
}

/** Whether only its rows can tell if it was edited. */
export function isOpaque(pair: Pair, isRead: boolean): boolean {
  const { base, branch } = pair;
  if (!base || branch?.node.status !== 'success' || branch.reference === undefined) return false;
  if (isInput(branch.node) && isInput(base.node)) return !isRead && !isSource(pair);
  return !hasLogic(base.node) || !hasLogic(branch.node);
}

const isSource = ({ name, latest }: Pair): boolean => name.startsWith('source.') || latest.reference === undefined;

const showsOnlyWhatRan = (before: RunNode, after: RunNode): boolean =>
  (['sql', 'compiledSql'] as const).every((text) => before[text] === undefined || after[text] === undefined);

/** Whether settings changed that a replay of the SQL does not show. Keeping a query as a view or a table is none. */
export function hasOtherEdit({ base, branch }: Pair): boolean {
  if (!base || !branch) return false;
  const settings = ({ name, status, config, transformations }: RunNode): RunNode => {
    const isPlain = /^(view|table|ephemeral)$/.test(String(config?.['materialized']));
    return { name, status, transformations, config: isPlain ? { ...config, materialized: 'table' } : config };
  };
  return diffLogic(settings(base.node), settings(branch.node)).length > 0;
}

const INCREMENTAL_PART = /\{%-?\s*(?:el)?if\b[^%]*\bis_incremental\b[^]*?\{%-?\s*endif/g;

/** Whether the edit is in what only an incremental build runs, and the branch built the model in full. */
export function editsIdlePart(pair: Pair): boolean {
  const { base, branch } = pair;
  if (!base || branch?.node.config?.['materialized'] !== 'incremental') return false;
  if (branch.node.relation !== undefined && branch.sql?.includes(branch.node.relation)) return false;
  const parts = ({ name, status, sql = '' }: RunNode): RunNode => ({
    name,
    status,
    sql: String(sql.match(INCREMENTAL_PART)),
  });
  return hasOtherEdit(pair) || diffLogic(parts(base.node), parts(branch.node)).length > 0;
}
