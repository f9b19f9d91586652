import { groupBy } from '#model';
import { dialectOf, type NodeSql } from './node-sql.js';
import { parseStatement, unlessUnreadable } from './parser.js';
import { readStatement } from './query/read-query.js';
import { rowsOf, valueIn, type Relation } from './query/relation.js';
import { folded } from './tree.js';

/**
 * What an edit can have changed: the columns that it adds, drops or computes otherwise, and whether it can change which
 * rows there are, and so any column. What it leaves out is sure to be the same, but for the order of rows and columns.
 */
export function touchedBy(before: NodeSql, after: NodeSql): Promise<{ columns: string[]; rows: boolean } | undefined> {
  return unlessUnreadable(async () => {
    if (dialectOf(before.dialect) !== dialectOf(after.dialect)) return undefined;
    const [was, is] = [await parseStatement(before), await parseStatement(after)];
    if (was.wrapper !== is.wrapper) return undefined;
    // Both read the inputs as they are today, so that a column that an input has gained is not put down to the edit.
    const today = new Map(after.inputs.map(({ node, columns }) => [node, columns]));
    const inputs = before.inputs.map((input) => ({ ...input, columns: today.get(input.node) ?? input.columns }));
    const [old, now] = [readStatement(was, { ...before, inputs }), readStatement(is, after)];
    const unlisted = (relation: Relation): string => relation.unlisted.map(({ signature }) => signature).join();
    const names = (relation: Relation): string => relation.columns.map(({ name }) => folded(name)).join();
    if (unlisted(old) !== unlisted(now) || (is.kind === 'insert' && names(old) !== names(now))) return undefined;
    const columns = [...groupBy([...now.columns, ...old.columns], ({ name }) => folded(name)).values()]
      .map(([{ name }]) => name)
      .filter((name) => valueIn(old, name)?.signature !== valueIn(now, name)?.signature);
    // A column with no name of its own, or with another's, has one in the table that is not known here.
    const isUnnamed = (name: string): boolean =>
      name === '' ||
      [old, now].some((side) => side.columns.filter((each) => folded(each.name) === folded(name)).length > 1);
    return columns.some(isUnnamed) ? undefined : { columns, rows: rowsOf(old).signature !== rowsOf(now).signature };
  });
}
