import { listFindings, listIncidents } from '#history';
import type { Incident, IncidentDetail, Page, TrackedFinding } from '#model';
import { incidentsText } from '#report';
import { withContext } from '../context.js';
import { serverFor, type ServerOptions } from '../server-client.js';
import type { Terminal } from '../terminal.js';

interface IncidentsOptions extends ServerOptions {
  limit: number;
  cursor?: string;
}

const MOST_FINDINGS = 1000;

export default async function incidents(
  terminal: Terminal,
  pipeline: string | undefined,
  options: IncidentsOptions,
): Promise<number> {
  const { environment, limit, cursor } = options;
  const filter = { pipeline, environment, status: 'open' } as const;
  const findingsOf = (incident: Incident): { incidentId: string; pipeline: string; status: 'open' } => ({
    incidentId: incident.id,
    pipeline: incident.pipeline,
    status: 'open',
  });
  const server = serverFor(terminal, options);
  const page = server
    ? await withFindings(await server.incidents({ ...filter, limit, cursor }), (incident) =>
        server.findings({ ...findingsOf(incident), limit: MOST_FINDINGS }),
      )
    : await withContext(terminal, {}, ({ history }) =>
        history.read(async (db) =>
          withFindings(await listIncidents(db, filter, { limit, cursor }), (incident) =>
            listFindings(db, findingsOf(incident), { limit: MOST_FINDINGS }),
          ),
        ),
      );
  terminal.report(page, (paint) => incidentsText(page, paint));
  return 0;
}

async function withFindings(
  page: Page<Incident>,
  findingsOf: (incident: Incident) => Promise<Page<TrackedFinding>>,
): Promise<Page<IncidentDetail>> {
  const items = [];
  for (const incident of page.items)
    items.push({ ...incident, findings: (await findingsOf(incident)).items.toReversed() });
  return { items, next: page.next };
}
