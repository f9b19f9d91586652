import { acceptChanges, requireTarget, type Target } from '#pipeline';
import { resolveRun, type Db } from '#history';
import { Comment, DEFAULT_ENVIRONMENT, parseInput } from '#model';
import { acceptanceText } from '#report';
import { sendAlerts } from '../alerts.js';
import { usage } from '../arguments.js';
import { withContext } from '../context.js';
import { serverFor, type AcceptRequest, type ServerOptions } from '../server-client.js';
import type { Terminal } from '../terminal.js';

interface AcceptOptions extends ServerOptions {
  incident?: string;
  finding?: string;
  pipeline?: string;
  comment?: string;
}

export default async function accept(
  terminal: Terminal,
  run: string | undefined,
  options: AcceptOptions,
): Promise<number> {
  const request = requestOf(run, options);
  const { kind, id, pipeline, comment } = request;
  const targetIn = async (db: Db): Promise<Target> =>
    kind === 'run'
      ? { ...(await resolveRun(db, id, options.environment ?? DEFAULT_ENVIRONMENT)), kind }
      : requireTarget(db, { kind, id, pipeline });
  const acceptance =
    (await serverFor(terminal, options)?.accept(request)) ??
    (await withContext(terminal, {}, async (context) => {
      const target = await context.history.read(targetIn);
      const accepted = await acceptChanges(context.history, target, { config: context.config, comment });
      await sendAlerts(terminal, context, target);
      return accepted;
    }));
  terminal.report(acceptance, (paint) =>
    acceptanceText(acceptance, paint, kind === 'run' ? undefined : `${kind} ${id}`),
  );
  return 0;
}

function requestOf(run: string | undefined, { incident, finding, pipeline, comment }: AcceptOptions): AcceptRequest {
  const ids = { run, incident, finding };
  const [request, ...more] = (['run', 'incident', 'finding'] as const).flatMap((kind) => {
    const id = ids[kind];
    return id === undefined ? [] : { kind, id, pipeline, comment };
  });
  if (!request?.id || more.length > 0)
    throw usage('Name one thing to accept: a run, --incident ID or --finding ID. "driftline incidents" lists the ids');
  if (pipeline !== undefined && request.kind !== 'incident') throw usage('--pipeline goes with --incident');
  parseInput(Comment.optional(), comment, () => usage('--comment must be at most 2000 characters'));
  return request;
}
