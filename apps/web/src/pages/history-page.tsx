import { keepPreviousData, useQueries, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  counted,
  fragmentOf,
  quotesCells,
  type Incident,
  type ListedMeasure,
  type MetricPoint,
  type Page,
  type Place,
  type RowsProfile,
  type TrackedFinding,
} from '#model';
import { latestPoints } from '../history/latest-points.js';
import { MetricChart } from '../history/metric-chart.js';
import { Picker } from '../history/picker.js';
import { batchSeries, chosenSeries, findingSeries, titleOf, type Series } from '../history/series.js';
import { Incidents } from '../incident/incidents.js';
import { Title } from '../parts/frame.js';
import { Card } from '../parts/section.js';
import { Empty } from '../parts/states.js';
import { goTo, usePlace } from '../place.js';
import { Answer, useAnswer } from '../server/answer.js';
import { pipelineUrl, request, scopeOf, urlOf, type Scope } from '../server/api.js';
import { Needs, useMay } from '../server/may.js';
import { chartPlace, runHref, runsHref, trailOf } from './links.js';

const MOST_CHARTS = 6;

/** One node over its runs: the measure that the URL names, and each on which it has raised a finding. */
export function HistoryPage(): ReactNode {
  const place = usePlace();
  const { node = '', run, runs } = place;
  const scope = scopeOf(place);
  const seesRows = useMay('rows', scope.pipeline);
  const isOffered = (series: Series): boolean => seesRows || !quotesCells(series);
  const profile = useLastProfile(scope, node);
  const measures = useAnswer<Page<ListedMeasure>>(measuresUrl(place), { keep: true });
  const findings = useAnswer<Page<TrackedFinding>>(urlOf(['findings'], { ...scope, node, limit: 200 })).data?.items;
  const raised = useRaisedSeries(scope, findings ?? []);
  const incidents = useAnswer<Page<Incident>>(urlOf(['incidents'], { ...scope, limit: 200 })).data?.items ?? [];
  const own = incidents.filter(
    ({ id, source }) => source === node || findings?.some(({ incidentId }) => incidentId === id),
  );
  return (
    <>
      <Title text={`History of ${node}`} trail={trailOf(scope)} />
      <Answer of={measures}>
        {({ items }) => {
          const chosen = chosenSeries(place, items);
          const others = new Map(raised.filter(isOffered).map((series) => [titleOf(series), series]));
          others.delete(titleOf(chosen));
          const picker = (
            <Picker
              series={chosen}
              ofBatch={items.map(batchSeries).filter(isOffered)}
              isOffered={isOffered}
              profile={profile}
              choose={({ metric, column, of }) =>
                goTo({ view: 'history', ...scope, node, run, runs, metric, column, of })
              }
            />
          );
          return (
            <>
              <Card title={titleOf(chosen)} aside={picker}>
                {!isOffered(chosen) && <Needs what="This chart" role="rows" />}
                {isOffered(chosen) && !measures.isPlaceholderData && (
                  <History key={titleOf(chosen)} scope={scope} node={node} incidents={own} series={chosen} />
                )}
              </Card>
              <div className="halves">
                {[...others].slice(0, MOST_CHARTS).map(([title, series]) => (
                  <Card key={title} title={title}>
                    <History scope={scope} node={node} incidents={own} series={series} />
                  </Card>
                ))}
              </div>
              {own.length > 0 && (
                <Card title="Its latest incidents">
                  <Incidents incidents={own.slice(0, 10)} />
                </Card>
              )}
            </>
          );
        }}
      </Answer>
    </>
  );
}

const measuresUrl = (place: Place): string =>
  pipelineUrl(scopeOf(place), ['nodes', place.node ?? '', 'batch-measures'], { column: place.column, run: place.run });

const seriesUrl = (scope: Scope, node: string, { metric, column, of, segment }: Series): string =>
  pipelineUrl(scope, ['nodes', node, 'metrics', metric], { column, of, segment });

/** What the latest findings are about. A finding whose run is gone has only the whole table's metric. */
function useRaisedSeries(scope: Scope, findings: TrackedFinding[]): Series[] {
  const places = findings
    .filter(({ observed }) => observed !== null)
    .slice(0, 2 * MOST_CHARTS)
    .map((finding) => chartPlace(scope, finding.lastRun, finding));
  const urls = [...new Set(places.map(measuresUrl))];
  const answers = useQueries({
    queries: urls.map((url) => ({
      queryKey: [url],
      queryFn: async () => (await request(url)).json() as Promise<Page<ListedMeasure>>,
    })),
  });
  return places.flatMap((place) => {
    const answer = answers[urls.indexOf(measuresUrl(place))];
    return answer?.isPending ? [] : (findingSeries(place, answer?.data?.items ?? []) ?? []);
  });
}

/** Of the last run that read the node's table. In the latest one, the node may have failed or not run. */
function useLastProfile(scope: Scope, node: string): RowsProfile | undefined {
  const points = useAnswer<Page<MetricPoint>>(`${seriesUrl(scope, node, { metric: 'rows' })}&limit=120`).data?.items;
  const run = points?.find(({ value }) => value !== null)?.runId;
  return useAnswer<RowsProfile>(run && pipelineUrl(scope, ['runs', run, 'nodes', node, 'profile'])).data;
}

interface HistoryProps {
  scope: Scope;
  node: string;
  series: Series;
  incidents: Incident[];
}

function History({ scope, node, series, incidents }: HistoryProps): ReactNode {
  const place = usePlace();
  const [url, runs] = [seriesUrl(scope, node, series), Math.floor(Number(place.runs)) || undefined];
  const answer = useQuery({
    queryKey: [url, runs],
    queryFn: ({ signal }) => latestPoints(url, runs, signal),
    placeholderData: keepPreviousData,
  });
  return (
    <Answer of={answer}>
      {({ items, next }) =>
        items.length > 0 ? (
          <>
            <MetricChart
              series={series}
              points={items}
              incidents={incidents}
              hrefOf={(run) => runHref(scope, run, node)}
            />
            {next !== null && (
              <p className="muted">
                These are the latest {counted(items.length, 'run')}.{' '}
                <a href={fragmentOf({ ...place, runs: String(2 * items.length) })}>Show earlier runs</a>
              </p>
            )}
          </>
        ) : (
          <Empty title="No run has this node">
            Open one of the <a href={runsHref(scope)}>runs</a>, and choose a node there.
          </Empty>
        )
      }
    </Answer>
  );
}
