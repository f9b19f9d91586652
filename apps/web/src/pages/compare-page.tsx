import { ArrowLeftRight } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import type { Page, RunDiff, RunSummary } from '#model';
import { STATUSES } from '../parts/badge.js';
import { Title } from '../parts/frame.js';
import { Empty } from '../parts/states.js';
import { timeText } from '../parts/time.js';
import { goTo, renameTo, usePlace } from '../place.js';
import { RunView } from '../run/run-view.js';
import { Answer, useAnswer } from '../server/answer.js';
import { pipelineUrl, scopeOf } from '../server/api.js';
import { pairOf } from './default-pair.js';
import { trailOf } from './links.js';
import { ServedNode } from './served-node.js';

const LISTED_RUNS = 1000;

/** Any two runs of a pipeline; the last two that were checked, unless the URL names others. */
export function ComparePage(): ReactNode {
  const scope = scopeOf(usePlace());
  const runs = useAnswer<Page<RunSummary>>(pipelineUrl(scope, ['runs'], { limit: LISTED_RUNS }));
  return (
    <>
      <Title text="Compare two runs" trail={trailOf(scope)} />
      <Answer of={runs}>
        {({ items }) =>
          items.length < 2 ? (
            <Empty title="This takes two runs">
              Run <code>driftline check</code> after the pipeline's next run, and come back.
            </Empty>
          ) : (
            <Comparison runs={items} />
          )
        }
      </Answer>
    </>
  );
}

function Comparison({ runs }: { runs: RunSummary[] }): ReactNode {
  const place = usePlace();
  const scope = scopeOf(place);
  const { from, to } = pairOf(runs, place);
  const answer = useAnswer<RunDiff>(pipelineUrl(scope, ['compare'], { from, to }));
  // The URL names the runs by their ids, so that it shows the same two after the next run.
  const report = answer.data?.status === 'pending' || answer.isFetching ? undefined : answer.data;
  const [before, after] = [report?.baseline?.id ?? from, report?.run.id ?? to];
  useEffect(() => {
    if (place.view === 'compare' && (place.from !== before || place.to !== after))
      renameTo({ ...place, from: before, to: after });
  }, [place, before, after]);
  const choose = (pair: { from?: string; to?: string }): void => goTo({ view: 'compare', ...scope, from, to, ...pair });
  return (
    <>
      <div className="card pickers">
        <RunPicker label="Before" runs={runs} id={from} choose={(id) => choose({ from: id })} />
        <button aria-label="Swap the runs" onClick={() => choose({ from: to, to: from })}>
          <ArrowLeftRight />
        </button>
        <RunPicker label="After" runs={runs} id={to} choose={(id) => choose({ to: id })} />
      </div>
      <Answer of={answer} pending="Comparing the runs.">
        {(diff) => (
          <RunView
            key={JSON.stringify([diff.baseline, diff.run])}
            report={diff}
            about="By today's rules. A comparison opens no incident."
            detailOf={(node) => <ServedNode scope={scope} report={diff} node={node} />}
          />
        )}
      </Answer>
    </>
  );
}

interface PickerProps {
  label: string;
  runs: RunSummary[];
  id: string;
  choose: (id: string) => void;
}

function RunPicker({ label, runs, id, choose }: PickerProps): ReactNode {
  return (
    <label>
      {label}
      <select value={id} onChange={({ target }) => choose(target.value)}>
        {runs.map((run) => (
          <option key={run.id} value={run.id}>
            {run.id} · {timeText(run.startedAt)} · {STATUSES[run.status].word}
          </option>
        ))}
        {!runs.some((run) => run.id === id) && <option value={id}>{id}</option>}
      </select>
    </label>
  );
}
