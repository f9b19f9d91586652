import type { ReactNode } from 'react';

interface SectionProps {
  title: string;
  /** Stands at the far end of the heading's line. */
  aside?: ReactNode;
  /** Lets a link give it the focus. */
  id?: string;
  children: ReactNode;
}

/** A card of a page. */
export const Card = titled('card', 'h2');

/** A part of a card. */
export const Section = titled('section', 'h3');

function titled(className: string, Heading: 'h2' | 'h3'): (props: SectionProps) => ReactNode {
  return ({ title, aside, id, children }) => (
    <section className={className} id={id} tabIndex={id === undefined ? undefined : -1}>
      <div className="spread">
        <Heading>{title}</Heading>
        {aside && <div className="row">{aside}</div>}
      </div>
      {children}
    </section>
  );
}
