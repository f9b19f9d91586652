import { DEFAULT_ENVIRONMENT, fragmentOf, type Finding, type Place } from '#model';
import type { Scope } from '../server/api.js';

export const scopeName = ({ pipeline, environment }: Scope): string =>
  environment === DEFAULT_ENVIRONMENT ? pipeline : `${pipeline} (${environment})`;

export const runHref = ({ pipeline, environment }: Scope, run: string, node?: string): string =>
  fragmentOf({ view: 'run', pipeline, environment, run, node });

export const runsHref = ({ pipeline, environment }: Scope): string =>
  fragmentOf({ view: 'runs', pipeline, environment });

export const incidentHref = (incident: string): string => fragmentOf({ view: 'incident', incident });

/** The chart of what a run's finding is about. */
export function chartPlace(
  { pipeline, environment }: Scope,
  run: string,
  { node, rule, column, segment }: Finding,
): Place {
  const about = { rule, column: column ?? undefined, segment: segment && JSON.stringify(segment) };
  return { view: 'history', pipeline, environment, node, run, ...about };
}

/** The links above a view within a pipeline. */
export const trailOf = (scope: Scope): [string, string][] => [
  ['Pipelines', '#'],
  [scopeName(scope), runsHref(scope)],
];
