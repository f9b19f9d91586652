import { counted, listed } from '#model';
import type { EventRule, Evidence } from '../rule.js';
import { countsOf, holdsCategories, lacking, type Counts } from './category-counts.js';
import { columnIn, judgedColumns } from './columns.js';

const KINDS = ['text', 'boolean', 'integer', 'uuid'];

export const categoryAdded: EventRule = {
  kind: 'event',
  name: 'categoryAdded',
  severity: 'off',
  family: 'categories',
  isModelled: true,
  detect: (evidence) =>
    categoriesOf(evidence).flatMap(({ name, was, now }) => {
      const added = lacking(now, was);
      if (added.length === 0) return [];
      const rows = rowsOf(added, now);
      const message = `${name} has the new ${added.length > 1 ? 'values' : 'value'} ${quoted(added)}, in ${counted(rows, 'row')}`;
      return { column: name, before: null, after: added.toSorted(), rows, message };
    }),
};

export const categoryVanished: EventRule = {
  kind: 'event',
  name: 'categoryVanished',
  severity: 'warn',
  suits: holdsCategories,
  family: 'categories',
  isModelled: true,
  detect: (evidence) =>
    categoriesOf(evidence).flatMap(({ name, was, now }) => {
      const gone = lacking(was, now);
      if (gone.length === 0) return [];
      const rows = rowsOf(gone, was);
      const message = `${name} no longer has ${quoted(gone)}, which had ${counted(rows, 'row')}`;
      return { column: name, before: gone.toSorted(), after: null, rows, message };
    }),
};

function categoriesOf(evidence: Evidence): { name: string; was: Counts; now: Counts }[] {
  return judgedColumns(evidence).flatMap((column) => {
    const earlier = columnIn(evidence.before, column.name);
    const [was, now] = [countsOf(earlier), countsOf(column)];
    // Under another type every value is spelt anew, which the schema rules tell.
    const isComparable = earlier?.type.kind === column.type.kind && KINDS.includes(column.type.kind);
    return was && now && isComparable ? { name: column.name, was, now } : [];
  });
}

const rowsOf = (values: string[], counts: Counts): number =>
  values.reduce((sum, value) => sum + (counts.get(value) ?? 0), 0);
const quoted = (values: string[]): string => listed(values.map((value) => `'${value.slice(0, 60)}'`));
