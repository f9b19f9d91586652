import { useState, type ReactNode } from 'react';
import { fragmentOf, listed, nodeLabel, type IncidentStory, type Place } from '#model';
import { Card } from '../parts/section.js';

const FIRST_NODES = 8;
const MOST_COLUMNS = 4;

/** The nodes below the cause, in every pipeline, with their owners. A column leads to its path in the run. */
export function Reached({ reached, parts, pipeline: own, environment, source }: IncidentStory): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const exposures = [...new Set(reached.flatMap((node) => node.exposures))];
  return (
    <Card title="What it reached">
      {reached.length === 0 && <p className="muted">It shows in no node below {source}.</p>}
      <ul className="reached">
        {reached.slice(0, isWhole ? undefined : FIRST_NODES).map(({ pipeline, node, owner, columns }) => {
          const run = parts.find((part) => part.pipeline === pipeline)?.lastRun;
          const place: Place = { view: 'run', pipeline, environment, run, node };
          return (
            <li key={nodeLabel(pipeline, node)}>
              <div className="spread">
                <a href={fragmentOf(place)}>{pipeline === own ? node : nodeLabel(pipeline, node)}</a>
                <span className="muted">{owner}</span>
              </div>
              <p className="columns">
                {columns.slice(0, MOST_COLUMNS).map((column) => (
                  <a key={column} className="column" href={fragmentOf({ ...place, column, of: node })}>
                    {column}
                  </a>
                ))}
                {columns.length > MOST_COLUMNS && (
                  <span className="muted">and {columns.length - MOST_COLUMNS} more</span>
                )}
                {columns.length === 0 && <span className="muted">its rows</span>}
              </p>
            </li>
          );
        })}
      </ul>
      {!isWhole && reached.length > FIRST_NODES && (
        <button onClick={() => setWhole(true)}>Show all {reached.length}</button>
      )}
      {exposures.length > 0 && <p className="muted">Used by {listed(exposures, FIRST_NODES)}.</p>}
    </Card>
  );
}
