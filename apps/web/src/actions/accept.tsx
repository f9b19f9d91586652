import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted, ERROR_RULES, listed, type AcceptancePreview, type Finding } from '#model';
import { Badge } from '../parts/badge.js';
import { Answer, useAnswer } from '../server/answer.js';
import { request, urlOf, type Query } from '../server/api.js';
import { useMay } from '../server/may.js';
import { Confirm, ConfirmedAction, filledIn } from './confirmed-action.js';

interface AcceptProps {
  what: 'run' | 'incident' | 'finding';
  pipeline: string;
  /** The route of what is accepted. */
  path: string[];
  query?: Query;
  label?: string;
}

/** Accepts what its dialog lists and nothing else: the server refuses if that has changed. */
export function Accept({ what, pipeline, path, query, label = `Accept this ${what}` }: AcceptProps): ReactNode {
  if (!useMay('write', pipeline)) return null;
  const accept = (fields: FormData): Promise<Response> => {
    const { comment, run } = filledIn(fields);
    const body = JSON.stringify({ comment, run, findings: fields.getAll('finding') });
    return request(urlOf([...path, 'accept'], query), { method: 'POST', body });
  };
  return (
    <ConfirmedAction
      label={
        <>
          <Check />
          {label}
        </>
      }
      title={`Accept this ${what} as intended?`}
      act={accept}
    >
      <Preview url={urlOf([...path, 'acceptance'], query)} isRun={what === 'run'} />
    </ConfirmedAction>
  );
}

/** That Driftline could not look is nothing to accept. */
export const isAcceptable = ({ rule }: Finding): boolean => !ERROR_RULES.includes(rule);

export function AcceptFinding({ pipeline, finding }: { pipeline: string; finding: Finding }): ReactNode {
  return (
    isAcceptable(finding) && (
      <Accept what="finding" label="Accept" pipeline={pipeline} path={['findings', finding.id]} />
    )
  );
}

function Preview({ url, isRun }: { url: string; isRun: boolean }): ReactNode {
  const answer = useAnswer<AcceptancePreview>(url, { once: true });
  return (
    <>
      <Answer of={answer}>{(preview) => <Effect {...preview} isRun={isRun} />}</Answer>
      <Confirm word="Accept" disabled={!answer.isSuccess || (!isRun && answer.data.closes.length === 0)} />
    </>
  );
}

function Effect({ run, closes, incidents, leavesOpen, isRun }: AcceptancePreview & { isRun: boolean }): ReactNode {
  if (closes.length === 0 && !isRun)
    return (
      <p>
        Nothing here can be accepted. It is closed already, or it ends only when its table is read or written again.
      </p>
    );
  const ended = incidents.map(({ source }) => source);
  return (
    <>
      <p>
        This closes <strong>{closes.length > 0 ? counted(closes.length, 'finding') : 'no finding'}</strong>
        {ended.length > 0 && (
          <>
            , and with {closes.length > 1 ? 'them' : 'it'} the incident{ended.length > 1 && 's'} at{' '}
            <strong>{listed(ended, Infinity)}</strong>
          </>
        )}
        .
      </p>
      {closes.length > 0 && <FindingList label="What closes" findings={closes} />}
      <input type="hidden" name="run" value={run.id} />
      {closes.map(({ id }) => (
        <input key={id} type="hidden" name="finding" value={id} />
      ))}
      {leavesOpen.length > 0 && (
        <details>
          <summary>
            {counted(leavesOpen.length, 'finding')} at {listed([...new Set(leavesOpen.map(({ node }) => node))])} will
            stay open
          </summary>
          <FindingList label="What stays open" findings={leavesOpen} />
        </details>
      )}
      <p className="muted">
        The tables are taken as intended, as run {run.id} of {run.pipeline} left them. This cannot be undone.
      </p>
    </>
  );
}

function FindingList({ label, findings }: { label: string; findings: Finding[] }): ReactNode {
  return (
    <ul className="listed" aria-label={label} tabIndex={0}>
      {findings.map(({ id, severity, node, message }) => (
        <li key={id}>
          <Badge status={severity} />
          <span>
            <strong>{node}</strong> {message}
          </span>
        </li>
      ))}
    </ul>
  );
}
