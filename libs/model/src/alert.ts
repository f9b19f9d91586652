import { z } from 'zod';
import { Finding, Resolution, Severity } from './finding.js';
import { Rules } from './rules.js';
import { listOf, Name, NamesToMatch } from './run.js';

export const ChannelName = z.enum(['webhook', 'slack', 'alertmanager', 'email', 'teams']);
export type ChannelName = z.infer<typeof ChannelName>;

const RULE_NAMES: string[] = Rules.keyof().exclude(['sensitivity']).options;

/** Which findings a route hears of. A finding must match every setting that is given. */
export const RouteFilter = z.strictObject({
  minSeverity: Severity.default('warn'),
  pipeline: NamesToMatch.optional(),
  environment: NamesToMatch.optional(),
  rule: listOf(Name)
    .refine(
      (rules) => rules.every((rule) => RULE_NAMES.includes(rule) || /^(measures|checks)\../.test(rule)),
      `must be among: ${RULE_NAMES.join(', ')}, measures.NAME, checks.NAME`,
    )
    .optional(),
  /** The owner of the node at which the incident began or, in a pipeline that it impacts, of the node that it hit. */
  owner: NamesToMatch.optional(),
});
export type RouteFilter = z.infer<typeof RouteFilter>;

/** An item of the config's `alerts`. Any setting that is not a filter may hold `${VARIABLE}`. */
export const RouteConfig = z.strictObject({
  channel: ChannelName,
  url: z.string(),
  secret: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  from: z.string().optional(),
  to: listOf(z.string()).optional(),
  ...RouteFilter.shape,
});
export type RouteConfig = z.infer<typeof RouteConfig>;

/** A route hears `opened` first and `resolved` last. */
export const AlertKind = z.enum(['opened', 'escalated', 'updated', 'resolved']);
export type AlertKind = z.infer<typeof AlertKind>;

/** One message about an incident, for one route. It is also a webhook's body. */
export const Alert = z.object({
  /** The same in every attempt to deliver it. */
  id: z.string(),
  type: z.templateLiteral(['driftline.incident.', AlertKind]),
  /** When the incident opened, was seen to change, or resolved. */
  timestamp: z.iso.datetime(),
  incidentId: z.string(),
  /** How many `updated` messages the route has had of the incident, with this one. Absent until the first. */
  revision: z.int().optional(),
  summary: z.string(),
  /** Lines that back the summary: the edited SQL, what replays showed, and what it reached. Absent with none. */
  evidence: z.array(z.string()).optional(),
  severity: Severity,
  pipeline: z.string(),
  environment: z.string(),
  source: z.string(),
  owner: z.string().nullable(),
  /** Where the fault began or, if that is in another pipeline, came in. An alert that 0.1.0 queued lacks it. */
  table: z.string().nullish(),
  /** The latest run that raised the incident. */
  runId: z.string(),
  openedAt: z.iso.datetime(),
  resolution: Resolution.nullable(),
  /** The run's API URL. Null without a public URL. */
  url: z.string().nullable(),
  /** The incident's page, in the same way. An alert that an earlier release queued lacks it. */
  pageUrl: z.string().nullish(),
  /** A command that shows the evidence. */
  command: z.string(),
  /** Of the `findingCount` findings that the route hears of: those that are new to it, and then the gravest. */
  findings: z.array(Finding.pick({ id: true, rule: true, severity: true, node: true, column: true, message: true })),
  findingCount: z.int(),
});
export type Alert = z.infer<typeof Alert>;
