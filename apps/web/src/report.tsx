import './no-eval.js';
import type { ReactNode } from 'react';
import { runLabel, type SavedView } from '#model';
import { Frame, mount, Title } from './parts/frame.js';
import { Time } from './parts/time.js';
import { ReviewView } from './review/review-view.js';
import { NodeDetail } from './run/node-detail.js';
import { RunView } from './run/run-view.js';
import { DiffView } from './table/diff-view.js';

// The file that `--html` writes: one view, with its data inside.
const saved = JSON.parse(document.getElementById('saved-view')!.textContent) as SavedView;

mount(
  <Frame>
    {saved.kind === 'run' && <SavedRun {...saved} />}
    {saved.kind === 'diff' && <DiffView report={saved.report} />}
    {saved.kind === 'review' && <ReviewView report={saved.report} />}
  </Frame>,
);

function SavedRun({ report, profiles }: Extract<SavedView, { kind: 'run' }>): ReactNode {
  const { run, baseline, startedAt, findings } = report;
  const pairs = new Map(profiles);
  return (
    <>
      <Title text={runLabel(run)} />
      <RunView
        report={report}
        about={
          <>
            <Time at={startedAt} />
            {baseline && `, against ${baseline.id}`}
          </>
        }
        detailOf={(node) => <NodeDetail node={node} findings={findings} profiles={pairs.get(node.name)} />}
      />
    </>
  );
}
