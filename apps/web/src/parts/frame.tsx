import { StrictMode, useEffect, useRef, type ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { ErrorBoundary } from 'react-error-boundary';
import icon from '../icon.svg';
import { usePlace } from '../place.js';
import '../styles/base.css';
import '../styles/parts.css';
import { Failure } from './states.js';

export function mount(page: ReactNode): void {
  createRoot(document.getElementById('root')!).render(
    <StrictMode>
      <link rel="icon" href={icon} />
      <Guarded>{page}</Guarded>
    </StrictMode>,
  );
}

/** A view that broke is left behind with its URL. */
function Guarded({ children }: { children: ReactNode }): ReactNode {
  return (
    <ErrorBoundary FallbackComponent={Crashed} resetKeys={[usePlace()]}>
      {children}
    </ErrorBoundary>
  );
}

function Crashed({ error }: { error: unknown }): ReactNode {
  return (
    <Frame>
      <Title text="This page broke" />
      <Failure error={error} retry={() => location.reload()} />
    </Frame>
  );
}

/** The bar at the top, with `links` in it, and the page under it. */
export function Frame({
  links,
  account,
  children,
}: {
  links?: ReactNode;
  account?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <header className="bar">
        <span className="brand">
          <img src={icon} alt="" width={24} height={24} />
          Driftline
        </span>
        {links && <nav aria-label="Main">{links}</nav>}
        {account && <div className="who">{account}</div>}
      </header>
      <main>{children}</main>
    </>
  );
}

interface TitleProps {
  text: string;
  /** Links to the views above this one. */
  trail?: [text: string, href: string][];
  /** Stands beside the heading. */
  children?: ReactNode;
}

/** A view's heading and the tab's title. It takes the focus, so that a keyboard starts each view at its top. */
export function Title({ text, trail, children }: TitleProps): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${text} · Driftline`;
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [text]);
  return (
    <div className="title">
      {trail && (
        <nav aria-label="Breadcrumb">
          {trail.map(([label, href]) => (
            <a key={href} href={href}>
              {label}
            </a>
          ))}
        </nav>
      )}
      <div className="spread">
        <h1 ref={heading} tabIndex={-1}>
          {text}
        </h1>
        {children && <div className="row">{children}</div>}
      </div>
    </div>
  );
}
