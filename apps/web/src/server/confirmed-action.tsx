import { useMutation, useQueryClient } from '@tanstack/react-query';
import { useId, useRef, type ReactNode } from 'react';
import { Failure } from '../parts/states.js';

interface ActionProps {
  /** The button that opens the dialog. */
  label: ReactNode;
  title: string;
  confirm: string;
  /** Is given the fields among `children`. */
  act: (fields: FormData) => Promise<unknown>;
  children: ReactNode;
}

/** A change to the history, made once it is confirmed. Every view is then read again. */
export function ConfirmedAction({ label, title, confirm, act, children }: ActionProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const client = useQueryClient();
  const { mutate, reset, error, isPending } = useMutation({
    mutationFn: act,
    onSuccess: () => {
      dialog.current?.close();
      return client.invalidateQueries();
    },
  });
  return (
    <>
      <button onClick={() => dialog.current?.showModal()}>{label}</button>
      <dialog ref={dialog} aria-labelledby={heading} onClose={() => error && reset()}>
        {/* An `action` would clear the fields, even when the server refuses them. */}
        <form onSubmit={(event) => [event.preventDefault(), mutate(new FormData(event.currentTarget))]}>
          <h2 id={heading}>{title}</h2>
          {children}
          {error && <Failure error={error} />}
          <div className="row end">
            <button type="button" onClick={() => dialog.current?.close()}>
              Cancel
            </button>
            <button className="primary" disabled={isPending}>
              {confirm}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
