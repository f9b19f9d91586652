import { createContext, type ReactNode } from 'react';
import type { Cell } from '#model';
import { changeText, unitsOf, valueText, type Parted, type Shape, type Shapes } from '#report';

/** Those of the table that is being shown, by column. */
export const ColumnShapes = createContext<ReadonlyMap<string, Shapes>>(new Map());

/** A longer value shows only its change, with so many characters on each side of it. */
const [ROOM, CONTEXT] = [48, 14];

const classOf = (cell: Cell | undefined): string | undefined =>
  cell === null || cell === undefined ? 'null' : undefined;

export function Value({ cell, shape }: { cell: Cell | undefined; shape?: Shape }): ReactNode {
  return <bdi className={classOf(cell)}>{valueText(cell, shape)}</bdi>;
}

interface ChangedValueProps {
  before: Cell | undefined;
  after: Cell | undefined;
  shapes?: Shapes;
}

export function ChangedValue({ before, after, shapes = [] }: ChangedValueProps): ReactNode {
  const [was, now] = changeText(before, after, shapes, ROOM);
  const length = Math.max(...[was, now].map((parts) => parts.join('').length));
  const isLong = length > ROOM;
  const side = (cell: Cell | undefined, parts: Parted, shape?: Shape): ReactNode => (
    <bdi className={classOf(cell)} title={isLong ? valueText(cell, shape) : undefined}>
      <Parts parts={parts} context={isLong ? CONTEXT : Infinity} />
    </bdi>
  );
  return (
    <span className={length > 2 * GLANCE ? 'changed-value two-lines' : 'changed-value'}>
      <del>{side(before, was, shapes[0])}</del>
      <span role="img" aria-label="became">
        →
      </span>
      <ins>{side(after, now, shapes[1])}</ins>
    </span>
  );
}

/** A short value is taken in at a glance, and needs no mark. */
const GLANCE = 8;

function Parts({ parts: [start, differing, end], context }: { parts: Parted; context: number }): ReactNode {
  const [lead, tail] = [unitsOf(start), unitsOf(end)];
  return (
    <>
      {lead.length > context ? `…${lead.slice(-context).join('')}` : start}
      {differing && lead.length + tail.length > GLANCE ? <mark>{differing}</mark> : differing}
      {tail.length > context ? `${tail.slice(0, context).join('')}…` : end}
    </>
  );
}
