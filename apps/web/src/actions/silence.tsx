import { BellOff } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { isAbout, SILENCE_MATCHERS, type Finding, type Page, type Silence, type SilenceInput } from '#model';
import { incidentHref } from '../pages/links.js';
import { timeText } from '../parts/time.js';
import { useAnswer } from '../server/answer.js';
import { request, urlOf, type Scope } from '../server/api.js';
import { useMay } from '../server/may.js';
import { Confirm, ConfirmedAction, filledIn } from './confirmed-action.js';

const DURATIONS = { '2h': '2 hours', '1d': '1 day', '7d': '1 week', '30d': '30 days' };

/** Silences a finding's alerts, or ends the silence that holds them back. */
export function SilenceControl({ scope, finding }: { scope: Scope; finding: Finding }): ReactNode {
  const { data } = useAnswer<Page<Silence>>(urlOf(['silences'], { active: 'true', limit: 1000 }), { live: true });
  const mayWrite = useMay('write', scope.pipeline);
  const { node, rule, column } = finding;
  const silence = data?.items.find((each) => isAbout(each, { ...scope, ...finding }));
  const mayEnd = useMay('write', silence?.pipeline ?? undefined);
  if (!data) return null;
  if (silence && !mayEnd) return <span className="muted">Silenced until {timeText(silence.until)}</span>;
  if (silence)
    return (
      <ConfirmedAction
        {...ending(silence)}
        label={
          <>
            <BellOff />
            Silenced until {timeText(silence.until)}
          </>
        }
      />
    );
  const effect = (
    <p>
      <code>{rule}</code>{' '}
      {column !== null && (
        <>
          on <code>{column}</code>
        </>
      )}{' '}
      sends no alert from <code>{node}</code> or from what it impacts{finding.segment && ', in any segment'}. Runs are
      still judged as before.
    </p>
  );
  const matchers = { ...scope, node, rule, column: column ?? undefined };
  return mayWrite && <ConfirmedAction {...silencing('Silence this finding', matchers, effect)} />;
}

type Action = ComponentProps<typeof ConfirmedAction>;

/** The action that makes a silence. Fields in `about` add to the `matchers`. */
export function silencing(title: string, matchers: Partial<SilenceInput>, about: ReactNode): Action {
  return {
    label: (
      <>
        <BellOff />
        Silence
      </>
    ),
    title,
    async act(fields) {
      const input = { ...matchers, ...filledIn(fields) };
      if (SILENCE_MATCHERS.every((key) => input[key] === undefined))
        throw new Error('Fill in at least one field that says what to silence.');
      return request(urlOf(['silences']), { method: 'POST', body: JSON.stringify(input) });
    },
    children: (
      <>
        {about}
        <label>
          For
          <select name="duration" defaultValue="1d">
            {Object.entries(DURATIONS).map(([duration, words]) => (
              <option key={duration} value={duration}>
                {words}
              </option>
            ))}
          </select>
        </label>
        <Confirm word="Silence" />
      </>
    ),
  };
}

/** The action that ends a silence. */
export function ending(silence: Silence): Action {
  return {
    label: 'End',
    title: 'End this silence?',
    act: (fields) => request(urlOf(['silences', silence.id], filledIn(fields)), { method: 'DELETE' }),
    children: (
      <>
        <Matchers silence={silence} />
        {silence.comment && <blockquote>{silence.comment}</blockquote>}
        <p>Every finding that it holds back will alert again.</p>
        <Confirm word="End it" />
      </>
    ),
  };
}

/** What a silence covers. */
export function Matchers({ silence }: { silence: Silence }): ReactNode {
  return (
    <span className="matchers">
      {silence.pipeline === null && silence.incidentId === null && <span>every pipeline</span>}
      {SILENCE_MATCHERS.filter((key) => silence[key] !== null).map((key) => (
        <span key={key}>
          {key === 'incidentId' ? (
            <a href={incidentHref(silence[key] ?? '')}>one incident</a>
          ) : (
            <>
              <span className="muted">{key}</span> {silence[key]}
            </>
          )}
        </span>
      ))}
    </span>
  );
}
