import type { ReactNode } from 'react';
import type { Step } from './engine/compare-files.js';

export function Running({ step, cancel }: { step: Step; cancel: () => void }): ReactNode {
  return (
    <>
      <button type="button" onClick={cancel}>
        Cancel
      </button>
      <progress aria-label="Progress" value={step.share} />
      <span className="muted step">{step.text}</span>
    </>
  );
}

/** A command to copy. `children` say what it is for. */
export function Command({ text, children }: { text: string; children: ReactNode }): ReactNode {
  return (
    <div className="command">
      <p className="muted">{children}</p>
      <code>{text}</code>
      {/ '?BEFORE\//.test(text) && <p className="muted">Put the two files' folders in place of BEFORE and AFTER.</p>}
    </div>
  );
}
