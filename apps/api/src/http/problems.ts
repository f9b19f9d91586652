import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { DriftlineError } from '#model';

export const PROBLEM_TYPE = 'application/problem+json';

/** An error whose answer has headers of its own. */
export class Refusal extends DriftlineError {
  constructor(
    code: string,
    message: string,
    readonly headers: Record<string, string>,
  ) {
    super(code, message);
  }
}

export const unavailable = (code: string, message: string): Refusal =>
  new Refusal(code, message, { 'Retry-After': '5' });

const CODES_BY_STATUS = {
  400: ['invalid_request', 'invalid_json', 'invalid_url', 'invalid_cursor', 'invalid_option', 'invalid_reference'],
  401: ['unauthorized'],
  403: ['forbidden', 'outside_roots', 'host_not_allowed', 'cross_site_read', 'cross_site_write', 'column_masked'],
  404: ['unknown_pipeline'],
  405: ['method_not_allowed'],
  409: ['run_conflict', 'run_pending', 'snapshot_superseded', 'acceptance_changed'],
  410: ['rows_unavailable'],
  413: ['body_too_large', 'too_many_nodes'],
  415: ['unsupported_media_type'],
  429: ['rate_limited'],
  500: ['internal'],
  503: ['history_unavailable', 'store_full', 'consumer_stalled', 'shutting_down'],
};

const CODES = Object.entries(CODES_BY_STATUS).map(([status, codes]) => `${status}: ${codes.join(', ')}.`);

/** RFC 9457. `code` is stable; the wording of `detail` is not. */
export const ProblemDocument = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    code: z.string().describe(`${CODES.join(' ')} A code that ends in _not_found is 404, and any other is 422.`),
  })
  .meta({ id: 'ProblemDocument' });
export type ProblemDocument = z.infer<typeof ProblemDocument>;

export function problemDocumentOf({ code, message }: DriftlineError): ProblemDocument {
  const status = statusOf(code);
  const detail = status === 500 ? "Driftline failed. The server's log has the cause." : message;
  return { type: 'about:blank', title: STATUS_CODES[status]!, status, detail, code };
}

/** Any other fault is one of the tables that a well-formed request named. */
function statusOf(code: string): number {
  if (code.endsWith('_not_found')) return 404;
  return Number(Object.entries(CODES_BY_STATUS).find(([, codes]) => codes.includes(code))?.[0] ?? 422);
}
