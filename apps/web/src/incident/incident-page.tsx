import { BellOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { fragmentOf, may, nodeLabel, type IncidentStory, type RunDiff, type TrackedFinding } from '#model';
import { causeAt } from '#report';
import { Accept, AcceptFinding, isAcceptable } from '../actions/accept.js';
import { ConfirmedAction } from '../actions/confirmed-action.js';
import { silencing } from '../actions/silence.js';
import { chartPlace, runHref, trailOf } from '../pages/links.js';
import { DataTable } from '../parts/data-table.js';
import { Title } from '../parts/frame.js';
import { Card } from '../parts/section.js';
import { Time } from '../parts/time.js';
import { usePlace } from '../place.js';
import { Cause } from '../run/causes.js';
import { partsOf } from '../run/summary.js';
import { Answer, useAnswer } from '../server/answer.js';
import { pipelineUrl, urlOf } from '../server/api.js';
import { Needs } from '../server/may.js';
import { useCaller } from '../server/sign-in.js';
import '../styles/incident.css';
import { Life, LifeBadge } from './incidents.js';
import { Reached } from './reached.js';
import { Timeline } from './timeline.js';

/** One incident: its cause, what it reached, and what has happened since. Alerts link here. */
export function IncidentPage(): ReactNode {
  const { incident = '' } = usePlace();
  const answer = useAnswer<IncidentStory>(urlOf(['incidents', incident]), { live: true });
  const story = answer.data;
  return (
    <>
      <Title
        text={story ? `Incident at ${story.source}` : 'Incident'}
        trail={story ? trailOf(story) : [['Pipelines', '#']]}
      >
        {story && <Actions {...story} />}
      </Title>
      <Answer of={answer}>
        {(told) => (
          <>
            <Standing {...told} />
            <div className="beside">
              <Evidence {...told} />
              <Reached {...told} />
            </div>
            <Timeline {...told} />
            <Findings {...told} />
          </>
        )}
      </Answer>
    </>
  );
}

function Actions({ id, parts, findings, silences }: IncidentStory): ReactNode {
  const caller = useCaller();
  const open = parts.filter(({ status }) => status === 'open');
  const own = open.filter(({ pipeline }) => caller && may(caller, 'write', pipeline));
  const [first] = own;
  if (!first) return open.length > 0 && <Needs what="Accepting or silencing" role="write" />;
  // Without a pipeline, a silence covers the incident in all that it reaches.
  const pipeline = parts.length > 1 && caller && may(caller, 'write') ? undefined : first.pipeline;
  const effect = <p>This incident sends no alert{pipeline && ` from ${pipeline}`}. Runs are still judged as before.</p>;
  return (
    <>
      {!silences.some(({ incidentId }) => incidentId === id) && (
        <ConfirmedAction {...silencing('Silence this incident', { incidentId: id, pipeline }, effect)} />
      )}
      {own
        .filter((part) =>
          findings.some((one) => one.pipeline === part.pipeline && one.status === 'open' && isAcceptable(one)),
        )
        .map((part) => (
          <Accept
            key={part.pipeline}
            what="incident"
            label={parts.length > 1 ? `Accept in ${part.pipeline}` : undefined}
            pipeline={part.pipeline}
            path={['incidents', id]}
            query={{ pipeline: part.pipeline }}
          />
        ))}
    </>
  );
}

function Standing(story: IncidentStory): ReactNode {
  const { status, severity, summary, owner, silences } = story;
  const [lead, rest] = partsOf(summary);
  return (
    <section className={`card verdict ${status === 'open' ? severity : 'ok'}`} aria-label="Verdict">
      <p className="row muted">
        <LifeBadge {...story} />
        <span>
          <Life {...story} /> {owner && `Owner: ${owner}.`}
        </span>
      </p>
      <p className="lead">{lead}</p>
      {rest && <p>{rest}</p>}
      {silences.map(({ id, until, createdBy, comment }) => (
        <p key={id} className="muted needs">
          <BellOff />
          <span>
            <a href={fragmentOf({ view: 'silences' })}>Silenced</a> {createdBy && `by ${createdBy} `}until{' '}
            <Time at={until} />
            {comment && `: ${comment}`}
          </span>
        </p>
      ))}
    </section>
  );
}

/** The cause's card, from the last run that raised the incident. */
function Evidence({ id, source, environment, evidence }: IncidentStory): ReactNode {
  const scope = { pipeline: evidence?.pipeline ?? '', environment };
  const answer = useAnswer<RunDiff>(evidence ? pipelineUrl(scope, ['runs', evidence.id]) : undefined, { keep: true });
  if (!evidence)
    return (
      <Card title={`Why ${source}`}>
        <p className="muted">The run that held the evidence has been pruned.</p>
      </Card>
    );
  return (
    <div>
      <Answer of={answer} pending="Its run is being checked.">
        {(report) => {
          const findings = report.findings.filter(({ incidentId }) => incidentId === id);
          const cause = causeAt({ nodes: report.nodes, findings }, findings[0]?.source ?? source);
          const hrefOf = (node: string): string => runHref(scope, report.run.id, findings[0]?.upstream?.input ?? node);
          return (
            <Cause cause={cause} report={report} hrefOf={hrefOf} alone>
              <p>
                <a href={hrefOf(cause.source)}>See the lineage and what changed in run {report.run.id}</a>
              </p>
            </Cause>
          );
        }}
      </Answer>
    </div>
  );
}

function Findings({ findings, parts }: IncidentStory): ReactNode {
  const placeOf = ({ pipeline, node }: TrackedFinding): string => (parts.length > 1 ? nodeLabel(pipeline, node) : node);
  return (
    <Card title="Findings">
      <DataTable
        label="Findings"
        items={findings}
        pageSize={8}
        stacks
        columns={[
          { title: 'Status', cell: (one) => <LifeBadge {...one} /> },
          { title: 'Node', cell: (one) => <a href={runHref(one, one.lastRun, one.node)}>{placeOf(one)}</a> },
          {
            title: 'Finding',
            kind: 'wide',
            cell: (one) => (
              <>
                {one.message}{' '}
                {one.observed !== null && <a href={fragmentOf(chartPlace(one, one.lastRun, one))}>See the chart</a>}
              </>
            ),
          },
          {
            title: 'Actions',
            kind: 'actions',
            cell: (one) =>
              one.status === 'open' && <AcceptFinding key={one.id} pipeline={one.pipeline} finding={one} />,
          },
        ]}
      />
    </Card>
  );
}
