import { useMutation, useQueryClient } from '@tanstack/react-query';
import { createContext, use, useId, useRef, useState, type MouseEvent, type ReactNode } from 'react';
import { Failure } from '../parts/states.js';

interface Question {
  title: string;
  /** Is given the fields among `children`. */
  act: (fields: FormData) => Promise<unknown>;
  /** They end with a `Confirm`. */
  children: ReactNode;
}

/** The second click of a double click lands on whatever the first one brought up. */
const isEcho = (event: MouseEvent): boolean => event.detail > 1;

/**
 * A change to the history, made once it is confirmed. Every view is then read again.
 * The dialog keeps the question that it opened with, whatever is read meanwhile.
 */
export function ConfirmedAction({ label, ...question }: Question & { label: ReactNode }): ReactNode {
  const [asked, setAsked] = useState<Question>();
  return (
    <>
      <button onClick={(event) => isEcho(event) || setAsked(question)}>{label}</button>
      {asked && <Dialog {...asked} onClose={() => setAsked(undefined)} />}
    </>
  );
}

const Sending = createContext({ error: null as Error | null, isPending: false });

const show = (form: HTMLFormElement | null): void => form?.closest('dialog')?.showModal();

function Dialog({ title, act, children, onClose }: Question & { onClose: () => void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  // `isPending` shows only at the next render, by when a second submit may have come.
  const isSent = useRef(false);
  const heading = useId();
  const client = useQueryClient();
  const sending = useMutation({
    mutationFn: act,
    // It closes on a page that shows the change. A refusal may mean that the page was out of date.
    async onSettled(_, refusal) {
      await client.invalidateQueries();
      if (refusal) isSent.current = false;
      else dialog.current?.close();
    },
  });
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      {/* An `action` would clear the fields, even when the server refuses them. */}
      <form
        ref={show}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isSent.current) sending.mutate(new FormData(event.currentTarget));
          isSent.current = true;
        }}
      >
        <h2 id={heading}>{title}</h2>
        <Sending value={sending}>{children}</Sending>
      </form>
    </dialog>
  );
}

/** The end of a dialog: the comment for the audit, the server's refusal, and the buttons. */
export function Confirm({ word, disabled }: { word: string; disabled?: boolean }): ReactNode {
  const { error, isPending } = use(Sending);
  return (
    <>
      <label>
        Why (optional)
        <input name="comment" maxLength={2000} autoComplete="off" />
      </label>
      {error && <Failure error={error} />}
      <div className="row end">
        <button type="button" onClick={(event) => isEcho(event) || event.currentTarget.closest('dialog')?.close()}>
          Cancel
        </button>
        <button
          className="primary"
          disabled={disabled}
          aria-disabled={isPending || disabled}
          onClick={(event) => isEcho(event) && event.preventDefault()}
        >
          {word}
        </button>
      </div>
    </>
  );
}

/** The fields that were filled in. */
export function filledIn(fields: FormData): Record<string, string | undefined> {
  return Object.fromEntries(
    [...fields].flatMap(([name, text]) => (typeof text === 'string' && text ? [[name, text]] : [])),
  );
}
