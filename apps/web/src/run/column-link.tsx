import type { ReactNode } from 'react';
import { fragmentOf, type ColumnRef } from '#model';
import { usePlace } from '../place.js';

export const LINEAGE_ID = 'lineage';

/** A column's name. Choosing it lights its path in the lineage. */
export function ColumnLink({ node, column }: ColumnRef): ReactNode {
  const place = usePlace();
  return (
    <a
      className="column"
      href={fragmentOf({ ...place, column, of: node })}
      aria-label={`Follow ${column} of ${node}`}
      aria-current={place.column === column && place.of === node}
      onClick={showLineage}
    >
      {column}
    </a>
  );
}

export function showLineage(): void {
  const lineage = document.getElementById(LINEAGE_ID);
  lineage?.focus({ preventScroll: true });
  // By the next frame the card has grown by the words on the path.
  requestAnimationFrame(() => lineage?.scrollIntoView({ block: 'nearest' }));
}
