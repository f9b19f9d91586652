import { Controller, Get, Inject, Module, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { listFindings, listIncidents, requireIncident } from '#history';
import { Incident, IncidentDetail, LifeStatus, Name, Severity, TrackedFinding } from '#model';
import { reading, type UseCase } from '../../../core/src/index.js';
import { Lists } from '../http/lists.js';
import { Route } from '../http/route.js';
import { ById, pageOf, paging, period } from './parameters.js';

const name = Name.optional();
const filters = { pipeline: name, environment: name, status: LifeStatus.optional(), severity: Severity.optional() };
const FindingsQuery = z.object({ ...filters, node: name, rule: name, incidentId: name, ...period, ...paging });
const IncidentsQuery = z.object({ ...filters, source: name, owner: name, ...period, ...paging });

@Controller('v1')
class IncidentsController {
  constructor(
    @Inject(listFindings) private readonly findings: UseCase<typeof listFindings>,
    @Inject(listIncidents) private readonly incidents: UseCase<typeof listIncidents>,
    @Inject(requireIncident) private readonly incident: UseCase<typeof requireIncident>,
    private readonly lists: Lists,
  ) {}

  @Get('findings')
  @Route('read', 'List findings, the last opened first', { 200: pageOf(TrackedFinding) })
  async listFindings(
    @Query({ schema: FindingsQuery }) query: z.infer<typeof FindingsQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, () => this.findings(query, query));
  }

  @Get('incidents')
  @Route('read', 'List incidents, the last opened first', { 200: pageOf(Incident) })
  async listIncidents(
    @Query({ schema: IncidentsQuery }) query: z.infer<typeof IncidentsQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, () => this.incidents(query, query));
  }

  @Get('incidents/:id')
  @Route('read', 'Get an incident with its findings', { 200: IncidentDetail })
  getIncident(@Param({ schema: ById }) { id }: z.infer<typeof ById>): Promise<IncidentDetail> {
    return this.incident(id);
  }
}

@Module({
  controllers: [IncidentsController],
  providers: [reading(listFindings), reading(listIncidents), reading(requireIncident)],
})
export class IncidentsModule {}
