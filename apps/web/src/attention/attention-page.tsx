import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted, formatNumber, fragmentOf, type AttentionPage as Listing, type Place } from '#model';
import { Title } from '../parts/frame.js';
import { Empty } from '../parts/states.js';
import { renameTo, usePlace } from '../place.js';
import { Answer, useAnswer } from '../server/answer.js';
import { urlOf } from '../server/api.js';
import { useMay } from '../server/may.js';
import '../styles/attention.css';
import { Counts, Filters } from './filters.js';
import { PipelineRow } from './pipeline-row.js';
import { PRESSING } from './standing.js';
import { useHeld } from './use-held.js';

const FIRST_ROWS = 50;
const MOST_ROWS = 1000;

/** Every pipeline that the reader may see, the most pressing first. */
export function AttentionPage(): ReactNode {
  const place = usePlace();
  const { search, environment, owner, status, limit = FIRST_ROWS } = place;
  const url = urlOf(['attention'], { search, environment, owner, status, limit });
  const answer = useAnswer<Listing>(url, { live: true, keep: true });
  // What an earlier visit left in the cache is no list to hold on to.
  const { shown, release } = useHeld(
    answer.data,
    answer.isFetchedAfterMount && !answer.isPlaceholderData ? url : undefined,
    shapeOf,
  );
  const seesAll = useMay('read', undefined);
  return (
    <>
      <Title text="Pipelines">
        {shown && shown.environments.length > 0 && <p className="headline">{headlineOf(shown)}</p>}
      </Title>
      <Answer of={answer}>
        {(fresh) => {
          const listing = shown ?? fresh;
          if (listing.environments.length > 0) return <Pipelines listing={listing} place={place} />;
          return seesAll ? (
            <Empty title="No runs yet">
              Run <code>driftline check</code> after your pipeline, and it appears here. To look around first, run{' '}
              <code>driftline demo --serve</code>.
            </Empty>
          ) : (
            <Empty title="No pipelines to show">None of the pipelines that your role covers has run yet.</Empty>
          );
        }}
      </Answer>
      <div className="news" role="status">
        {release && answer.data && (
          <button className="primary" onClick={release}>
            <RefreshCw />
            Update the list: {headlineOf(answer.data)}
          </button>
        )}
      </div>
    </>
  );
}

/** All that decides where things stand on the page, and where the rows lead. */
const shapeOf = (listing: Listing | undefined): string =>
  JSON.stringify(
    listing?.items.length
      ? [listing.counts, listing.items.map((row) => [row.pipeline, row.environment, row.status, row.incident?.id])]
      : [],
  );

function headlineOf({ counts }: Listing): string {
  const pressing = PRESSING.reduce((sum, status) => sum + counts[status], 0);
  const all = formatNumber(Object.values(counts).reduce((sum, count) => sum + count));
  return `${pressing > 0 ? formatNumber(pressing) : 'None'} of ${all} ${pressing > 1 ? 'need' : 'needs'} attention`;
}

function Pipelines({ listing, place }: { listing: Listing; place: Place }): ReactNode {
  const { items, total } = listing;
  const limit = String(Math.min(4 * items.length, MOST_ROWS));
  return (
    <>
      <Counts counts={listing.counts} />
      <Filters {...listing} />
      {items.length > 0 ? (
        <ol className="card pipelines" aria-label="Pipelines">
          {items.map((row) => (
            <PipelineRow key={JSON.stringify([row.pipeline, row.environment])} {...row} />
          ))}
        </ol>
      ) : (
        <Empty title="No pipeline matches">
          <a href={fragmentOf({})}>Clear the filters</a>
        </Empty>
      )}
      {total > items.length && (
        <div className="pager row">
          The first {formatNumber(items.length)} of {counted(total, 'pipeline')}.
          {items.length < MOST_ROWS ? (
            <button onClick={() => renameTo({ ...place, limit })}>Show more</button>
          ) : (
            ' Search or filter for the rest.'
          )}
        </div>
      )}
    </>
  );
}
