import { CircleHelp, CornerDownRight, Crosshair, Equal, Minus, Plus, SkipForward, TrendingUp } from 'lucide-react';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted, formatNumber, type NodeDiff } from '#model';
import { remarksOn } from '#report';

export type NodeKind = NodeDiff['change'] | 'routine';

/** Those that need a look come first. */
const KINDS: Record<NodeKind, { word: string; Icon: LucideIcon }> = {
  source: { word: 'Source', Icon: Crosshair },
  impacted: { word: 'Impacted', Icon: CornerDownRight },
  unknown: { word: 'Unknown', Icon: CircleHelp },
  removed: { word: 'Removed', Icon: Minus },
  added: { word: 'Added', Icon: Plus },
  skipped: { word: 'Skipped', Icon: SkipForward },
  routine: { word: 'Routine', Icon: TrendingUp },
  unchanged: { word: 'Unchanged', Icon: Equal },
};

export const kindOf = ({ change, routine }: NodeDiff): NodeKind => (routine ? 'routine' : change);

export const urgencyOf = (node: NodeDiff): number => Object.keys(KINDS).indexOf(kindOf(node));

export function KindBadge({ node }: { node: NodeDiff }): ReactNode {
  const kind = kindOf(node);
  const { word, Icon } = KINDS[kind];
  return (
    <span className={`badge is-${kind}`}>
      <Icon />
      {word}
    </span>
  );
}

/** What happened to a node in a few words each, the most telling first. */
export function notesOn(node: NodeDiff): string[] {
  const { table, routine } = node;
  const { failed, unchecked, edits, cleared } = remarksOn(node);
  const rows = (['changed', 'removed', 'added'] as const).flatMap((kind) =>
    !routine && table?.rows?.[kind] ? `${formatNumber(table.rows[kind])} ${kind}` : [],
  );
  const notes = [
    ...failed,
    ...unchecked,
    ...edits,
    ...cleared,
    ...(node.renamedFrom === undefined ? [] : ['renamed']),
    ...rows,
  ];
  return notes.length > 0 || !table?.right ? notes : [counted(table.right.rows, 'row')];
}
