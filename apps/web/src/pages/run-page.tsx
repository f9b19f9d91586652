import { Check, GitCompareArrows } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { fragmentOf, type IncidentDetail, type Page, type RunDiff, type RunSummary } from '#model';
import { Badge } from '../parts/badge.js';
import { Title } from '../parts/frame.js';
import { Time } from '../parts/time.js';
import { usePlace } from '../place.js';
import { RunView } from '../run/run-view.js';
import { Answer, useAnswer } from '../server/answer.js';
import { pipelineUrl, request, scopeOf, urlOf, type Scope } from '../server/api.js';
import { ConfirmedAction } from '../server/confirmed-action.js';
import { Life } from './incidents.js';
import { chartPlace, runHref, trailOf } from './links.js';
import { ServedNode } from './served-node.js';
import { SilenceControl } from './silence-control.js';

/** A run against its baseline. Alerts link here. */
export function RunPage(): ReactNode {
  const place = usePlace();
  // `latest` is looked up once, so that a new run does not take the place of the one being read or accepted.
  const [found, setFound] = useState<string>();
  const [scope, asked] = [scopeOf(place), found ?? place.run ?? 'latest'];
  const answer = useAnswer<RunDiff>(pipelineUrl(scope, ['runs', asked]), { keep: true });
  if (found === undefined && answer.isSuccess && answer.isFetchedAfterMount) setFound(answer.data.run.id);
  const id = answer.data?.run.id ?? asked;
  return (
    <>
      <Title text={`Run ${id}`} trail={trailOf(scope)}>
        {answer.data && (
          <a
            className="button"
            href={fragmentOf({ view: 'compare', ...scope, from: answer.data.baseline?.id, to: id })}
          >
            <GitCompareArrows />
            Compare
          </a>
        )}
        {answer.data?.findings.length ? <Accept scope={scope} report={answer.data} /> : null}
      </Title>
      <Answer of={answer} pending="This run is being checked.">
        {(report) => (
          <RunView
            key={id}
            report={report}
            about={<About scope={scope} report={report} />}
            noteOf={(incident) => <IncidentNote id={incident} run={id} />}
            chartOf={(finding) => fragmentOf(chartPlace(scope, id, finding))}
            actionOf={(finding) => <SilenceControl key={finding.id} scope={scope} finding={finding} />}
            detailOf={(node) => <ServedNode scope={scope} report={report} node={node} />}
          />
        )}
      </Answer>
    </>
  );
}

interface RunProps {
  scope: Scope;
  report: RunDiff;
}

function About({ scope, report: { startedAt, baseline } }: RunProps): ReactNode {
  return (
    <>
      <Time at={startedAt} />
      {baseline && (
        <>
          , against run <a href={runHref(scope, baseline.id)}>{baseline.id}</a>
        </>
      )}
    </>
  );
}

/** A stored verdict never changes, so this says what became of it. */
function IncidentNote({ id, run }: { id: string; run: string }): ReactNode {
  const { data: incident } = useAnswer<IncidentDetail>(urlOf(['incidents', id]), { live: true });
  if (!incident) return null;
  return (
    <p className="muted">
      This is part of an incident at {incident.source}. <Life {...incident} />{' '}
      {incident.lastRun !== run && <a href={runHref(incident, incident.lastRun)}>See its last run</a>}
    </p>
  );
}

function Accept({ scope, report: { run, startedAt } }: RunProps): ReactNode {
  const until = new Date(Date.parse(startedAt) + 1).toISOString();
  const { data } = useAnswer<Page<RunSummary>>(pipelineUrl(scope, ['runs'], { since: startedAt, until, limit: 1000 }));
  if (!data) return null;
  if (data.items.some(({ id, accepted }) => id === run.id && accepted)) return <Badge status="ok">Accepted</Badge>;
  return (
    <ConfirmedAction
      label={
        <>
          <Check />
          Accept this run
        </>
      }
      title="Was this change intended?"
      confirm="Accept"
      act={() => request(pipelineUrl(scope, ['runs', run.id, 'accept']), { method: 'POST' })}
    >
      <p>Accepting resolves the findings of this run, and lets later runs be compared with it. It cannot be undone.</p>
    </ConfirmedAction>
  );
}
