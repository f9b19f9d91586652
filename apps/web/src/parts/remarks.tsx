import type { ReactNode } from 'react';

/** Small print, a paragraph for each line. */
export function Remarks({ lines }: { lines: string[] }): ReactNode {
  return lines.map((line) => (
    <p key={line} className="muted">
      {line}
    </p>
  ));
}
