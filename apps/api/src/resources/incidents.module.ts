import { Controller, Get, Inject, Module, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { listFindings, listIncidents, incidentStory } from '#history';
import { Incident, IncidentStory, LifeStatus, Name, pipelinesOf, Severity, TrackedFinding, type Caller } from '#model';
import { reading, type UseCase } from '../../../core/src/index.js';
import { Who } from '../http/caller.js';
import { Lists } from '../http/lists.js';
import { Route } from '../http/route.js';
import { ById, pageOf, paging, period } from './parameters.js';

const name = Name.optional();
const environment = name.describe('Without it, every environment is listed.');
const filters = { pipeline: name, environment, status: LifeStatus.optional(), severity: Severity.optional() };
const FindingsQuery = z.object({ ...filters, node: name, rule: name, incidentId: name, ...period, ...paging });
const IncidentsQuery = z.object({
  ...filters,
  source: name.describe('The node at which it began.'),
  owner: name,
  ...period,
  ...paging,
});

@Controller('v1')
class IncidentsController {
  constructor(
    @Inject(listFindings) private readonly findings: UseCase<typeof listFindings>,
    @Inject(listIncidents) private readonly incidents: UseCase<typeof listIncidents>,
    @Inject(incidentStory) private readonly incident: UseCase<typeof incidentStory>,
    private readonly lists: Lists,
  ) {}

  @Get('findings')
  @Route('read', 'List findings, the last opened first', { 200: pageOf(TrackedFinding) })
  async listFindings(
    @Who() caller: Caller,
    @Query({ schema: FindingsQuery }) query: z.infer<typeof FindingsQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, () => this.findings({ ...query, pipelines: pipelinesOf(caller) }, query));
  }

  @Get('incidents')
  @Route('read', 'List incidents, the last opened first', { 200: pageOf(Incident) })
  async listIncidents(
    @Who() caller: Caller,
    @Query({ schema: IncidentsQuery }) query: z.infer<typeof IncidentsQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, () => this.incidents({ ...query, pipelines: pipelinesOf(caller) }, query));
  }

  @Get('incidents/:id')
  @Route('read', 'Get an incident with its findings, its reach and its timeline', { 200: IncidentStory })
  getIncident(@Who() caller: Caller, @Param({ schema: ById }) { id }: z.infer<typeof ById>): Promise<IncidentStory> {
    return this.incident(id, new Date(), pipelinesOf(caller));
  }
}

@Module({
  controllers: [IncidentsController],
  providers: [reading(listFindings), reading(listIncidents), reading(incidentStory)],
})
export class IncidentsModule {}
