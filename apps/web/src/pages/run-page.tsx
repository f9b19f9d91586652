import { GitCompareArrows } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import {
  fragmentOf,
  type Finding,
  type IncidentStory,
  type Page,
  type RunDiff,
  type RunSummary,
  type TrackedFinding,
} from '#model';
import { Accept, AcceptFinding, isAcceptable } from '../actions/accept.js';
import { SilenceControl } from '../actions/silence.js';
import { Life } from '../incident/incidents.js';
import { Badge } from '../parts/badge.js';
import { Title } from '../parts/frame.js';
import { Time } from '../parts/time.js';
import { usePlace } from '../place.js';
import { RunView } from '../run/run-view.js';
import { Answer, useAnswer } from '../server/answer.js';
import { pipelineUrl, scopeOf, urlOf, type Scope } from '../server/api.js';
import { Needs, useMay } from '../server/may.js';
import { chartPlace, incidentHref, runHref, trailOf } from './links.js';
import { ServedNode } from './served-node.js';

/** A run against its baseline. */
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
        {answer.data?.findings.length ? <AcceptRun scope={scope} report={answer.data} /> : null}
      </Title>
      <Answer of={answer} pending="This run is being checked.">
        {(report) => (
          <RunView
            key={id}
            report={report}
            about={<About scope={scope} report={report} />}
            noteOf={(incident) => <IncidentNote id={incident} scope={scope} />}
            chartOf={(finding) => fragmentOf(chartPlace(scope, id, finding))}
            actionOf={(finding) => <FindingActions key={finding.id} scope={scope} finding={finding} />}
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
function IncidentNote({ id, scope: { pipeline } }: { id: string; scope: Scope }): ReactNode {
  const { data: story } = useAnswer<IncidentStory>(urlOf(['incidents', id]), { live: true });
  if (!story) return null;
  const canClose = story.findings.some(
    (one) => one.pipeline === pipeline && one.status === 'open' && isAcceptable(one),
  );
  return (
    <div className="spread">
      <p className="muted">
        This is part of <a href={incidentHref(id)}>an incident at {story.source}</a>. <Life {...story} />
      </p>
      {canClose && <Accept what="incident" pipeline={pipeline} path={['incidents', id]} query={{ pipeline }} />}
    </div>
  );
}

function FindingActions({ scope, finding }: { scope: Scope; finding: Finding }): ReactNode {
  const url = urlOf(['findings'], { ...scope, status: 'open', limit: 1000 });
  const open = useAnswer<Page<TrackedFinding>>(url, { live: true }).data;
  if (!open) return null;
  const isOpen = open.next !== null || open.items.some(({ id }) => id === finding.id);
  if (!isOpen) return finding.incidentId !== null && <span className="muted">Closed</span>;
  return (
    <>
      <SilenceControl scope={scope} finding={finding} />
      <AcceptFinding pipeline={scope.pipeline} finding={finding} />
    </>
  );
}

function AcceptRun({ scope, report: { run, startedAt } }: RunProps): ReactNode {
  const { pipeline, environment } = scope;
  const mayWrite = useMay('write', pipeline);
  const until = new Date(Date.parse(startedAt) + 1).toISOString();
  const { data } = useAnswer<Page<RunSummary>>(pipelineUrl(scope, ['runs'], { since: startedAt, until, limit: 1000 }));
  if (!data) return null;
  if (data.items.some(({ id, accepted }) => id === run.id && accepted)) return <Badge status="ok">Accepted</Badge>;
  if (!mayWrite) return <Needs what="Accepting or silencing" role="write" />;
  return (
    <Accept what="run" pipeline={pipeline} path={['pipelines', pipeline, 'runs', run.id]} query={{ environment }} />
  );
}
