import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { fragmentOf, listed, type ColumnRef } from '#model';
import { usePlace } from '../place.js';
import { showLineage } from './column-link.js';
import type { ColumnPath } from './column-path.js';

const nameOf = ({ node, column }: ColumnRef): string => `${node}.${column}`;

/** The lit path in words. */
export function PathNote({ path: { start, upstream, downstream, guessed } }: { path: ColumnPath }): ReactNode {
  const place = usePlace();
  const from = upstream.length > 0 ? `comes from ${listed(upstream.map(nameOf), 6)}` : 'begins here';
  const into = downstream.length > 0 ? listed(downstream.map(nameOf), 6) : 'no other column';
  return (
    <div className="spread">
      <p>
        <strong>{nameOf(start)}</strong> {from}, and goes into {into}.
        {guessed.length > 0 && <span className="muted"> In {listed(guessed)} it is followed by its name alone.</span>}
      </p>
      <a className="button" href={fragmentOf({ ...place, column: undefined, of: undefined })} onClick={showLineage}>
        <X />
        Clear
      </a>
    </div>
  );
}
