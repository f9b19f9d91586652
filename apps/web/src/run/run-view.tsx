import { useEffect, useMemo, useRef, type ReactNode } from 'react';
import { fragmentOf, listed, type Finding, type NodeDiff, type RunDiff } from '#model';
import { runSettingsLines, unknownInputWarnings } from '#report';
import { Badge } from '../parts/badge.js';
import { Remarks } from '../parts/remarks.js';
import { Empty, Warning } from '../parts/states.js';
import { usePlace } from '../place.js';
import '../styles/run.css';
import { Causes } from './causes.js';
import { columnPath } from './column-path.js';
import { Findings } from './findings.js';
import { Lineage } from './lineage.js';
import { urgencyOf } from './node-kind.js';
import { partsOf } from './summary.js';
import { withUpstreamNodes } from './upstream-nodes.js';

interface RunViewProps {
  report: RunDiff;
  /** The line above the verdict: when it ran, and against what. */
  about: ReactNode;
  /** What became of an incident, for its card. */
  noteOf?: (incidentId: string) => ReactNode;
  chartOf?: (finding: Finding) => string;
  actionOf?: (finding: Finding) => ReactNode;
  detailOf: (node: NodeDiff) => ReactNode;
}

/** A run diff: the verdict, its causes, the lineage, the findings, and the evidence on the node that the URL names. */
export function RunView({ report, about, noteOf, chartOf, actionOf, detailOf }: RunViewProps): ReactNode {
  const place = usePlace();
  const [first] = report.findings;
  const chosen =
    place.node ??
    first?.upstream?.input ??
    first?.source ??
    report.nodes.toSorted((a, b) => urgencyOf(a) - urgencyOf(b))[0]?.name;
  const node = report.nodes.find(({ name }) => name === chosen);
  const hrefOf = (name: string): string => {
    const upstream = report.findings.find(({ source }) => source === name)?.upstream;
    // A saved file has no other views, so there another pipeline's node leads to where its fault came in.
    if (upstream && place.view)
      return fragmentOf({ view: 'runs', pipeline: upstream.pipeline, environment: report.environment });
    return fragmentOf({ ...place, node: upstream?.input ?? name, rows: undefined });
  };
  const drawn = useMemo(() => withUpstreamNodes(report), [report]);
  const path = useMemo(
    () =>
      place.column === undefined || place.of === undefined
        ? undefined
        : columnPath(report.nodes, { node: place.of, column: place.column }),
    [report.nodes, place.of, place.column],
  );

  const detail = useRef<HTMLElement>(null);
  const shown = useRef(place.node);
  useEffect(() => {
    if (shown.current === place.node) return;
    shown.current = place.node;
    detail.current?.focus({ preventScroll: true });
    detail.current?.scrollIntoView();
  }, [place.node]);

  return (
    <>
      <Verdict report={report} about={about} />
      <Causes report={report} noteOf={noteOf} hrefOf={hrefOf} />
      {report.nodes.length > 0 && <Lineage nodes={drawn} chosen={chosen} path={path} hrefOf={hrefOf} />}
      <Findings findings={report.findings} hrefOf={hrefOf} chartOf={chartOf} actionOf={actionOf} />
      {chosen !== undefined && (
        <section key={chosen} className="card" ref={detail} tabIndex={-1} aria-label={`Node ${chosen}`}>
          {node ? detailOf(node) : <Empty title={`This run has no node ${chosen}`}>Choose one in the lineage.</Empty>}
        </section>
      )}
    </>
  );
}

function Verdict({ report, about }: Pick<RunViewProps, 'report' | 'about'>): ReactNode {
  const { status, summary, late, stale, commit } = report;
  const [lead, rest] = partsOf(summary);
  return (
    <section className={`card verdict ${status}`} aria-label="Verdict">
      <p className="row muted">
        <Badge status={status} />
        <span>{about}</span>
      </p>
      <p className="lead">{lead}</p>
      {rest && <p>{rest}</p>}
      {commit.before && commit.after && commit.before !== commit.after && (
        <p className="muted">
          The code went from commit <code>{commit.before}</code> to <code>{commit.after}</code>.
        </p>
      )}
      {stale.length > 0 && <Warning>Still as an earlier run left them: {listed(stale, 20)}.</Warning>}
      {unknownInputWarnings(report.nodes).map((text) => (
        <Warning key={text}>{text}</Warning>
      ))}
      {late && <p className="muted">A later run was checked first, so this one opens and resolves no incident.</p>}
      <Remarks lines={runSettingsLines(report)} />
    </section>
  );
}
