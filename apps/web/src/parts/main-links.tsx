import type { ReactNode } from 'react';

const SECTIONS = { pipelines: 'Pipelines', silences: 'Silences', audit: 'Audit' };

/** The links of the top bar. The file diff is a page of its own, so from there they leave it. */
export function MainLinks({ current }: { current: string }): ReactNode {
  const isApart = current === 'file-diff';
  return (
    <>
      {Object.entries(SECTIONS).map(([view, word]) => (
        <a
          key={view}
          href={`${isApart ? './' : ''}${view === 'pipelines' ? '' : `#view=${view}`}` || '#'}
          aria-current={view === current ? 'page' : undefined}
        >
          {word}
        </a>
      ))}
      <a href="file-diff.html" aria-current={isApart ? 'page' : undefined}>
        File diff
      </a>
    </>
  );
}
