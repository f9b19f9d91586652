import { Body, Controller, Get, HttpCode, Param, Post, Query, Res, UseInterceptors } from '@nestjs/common';
import type { Response } from 'express';
import pLimit from 'p-limit';
import { z } from 'zod';
import { acceptRun, nodeProfile, runReport, takeRun } from '#pipeline';
import { listRuns, reportTextOf, requireRun, type RunRecord } from '#history';
import { configuredRun } from '#ingest';
import {
  Acceptance,
  DEFAULT_ENVIRONMENT,
  DriftlineError,
  Name,
  RowsProfile,
  Run,
  RunDiff,
  RunStatus,
  RunSummary,
} from '#model';
import { JsonBody } from '../http/json-body.js';
import { Lists } from '../http/lists.js';
import { Route } from '../http/route.js';
import { Waits } from '../http/waits.js';
import { Service } from '../service.js';
import { environment, InPipeline, isSortable, pageOf, paging, period, runId, UNSORTABLE, wait } from './parameters.js';

const PostedRun = Run.refine(({ startedAt }) => isSortable(startedAt), { path: ['startedAt'], error: UNSORTABLE });
const TakenRun = RunDiff.extend({ url: z.string() }).meta({ id: 'TakenRun' });
const TakeQuery = z.object({
  wait,
  environment: Name.optional().describe('For a description that names none.'),
});
const ListQuery = z.object({ environment, status: RunStatus.optional(), ...period, ...paging });
const RunPath = InPipeline.extend({ id: runId });
const RunQuery = z.object({ environment, wait });
const NodePath = RunPath.extend({ node: Name });
const ScopeQuery = z.object({ environment });

@Controller('v1')
export class RunsController {
  // Each holds an engine and a database connection, so a burst of runs must not take all there are.
  private readonly inTurn = pLimit(4);

  constructor(
    private readonly service: Service,
    private readonly waits: Waits,
    private readonly lists: Lists,
  ) {}

  @Post('runs')
  @Route('write', 'Take a run in', { 200: TakenRun, 202: TakenRun })
  @UseInterceptors(JsonBody)
  async takeRun(
    @Body({ schema: PostedRun }) description: z.infer<typeof Run>,
    @Query({ schema: TakeQuery }) query: z.infer<typeof TakeQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<z.infer<typeof TakenRun>> {
    const { runtime, settings } = this.service;
    if (description.nodes.length > settings.maxNodes) {
      const message = `The run has ${description.nodes.length} nodes and the limit is ${settings.maxNodes}. Raise DRIFTLINE_MAX_NODES.`;
      throw new DriftlineError('too_many_nodes', message);
    }
    const run = { ...description, environment: description.environment ?? query.environment };
    const { stored, ...taken } = await this.inTurn(() => takeRun(runtime, run));
    const report = await runReport(runtime.history, await this.concluded(taken, query.wait, response));
    const url = pathOf(taken);
    response.status(query.wait > 0 && report.status !== 'pending' ? 200 : 202).location(url);
    return { ...report, ...(stored && { stored }), url };
  }

  @Post('pipelines/:pipeline/runs')
  @Route('write', "Take in a run of a pipeline as the server's config lists it", { 200: TakenRun, 202: TakenRun })
  takeConfiguredRun(
    @Param({ schema: InPipeline }) { pipeline }: z.infer<typeof InPipeline>,
    @Query({ schema: TakeQuery }) query: z.infer<typeof TakeQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<z.infer<typeof TakenRun>> {
    return this.takeRun(configuredRun(this.service.runtime.config, pipeline).run, query, response);
  }

  @Get('runs')
  @Route('read', "List every pipeline's runs, newest first", { 200: pageOf(RunSummary) })
  async listAllRuns(
    @Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, (db) => listRuns(db, query, query));
  }

  @Get('pipelines/:pipeline/runs')
  @Route('read', "List a pipeline's runs, newest first", { 200: pageOf(RunSummary) })
  async listRuns(
    @Param({ schema: InPipeline }) { pipeline }: z.infer<typeof InPipeline>,
    @Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, (db) => listRuns(db, { ...query, pipeline }, query));
  }

  @Get('pipelines/:pipeline/runs/:id')
  @Route('read', "Get a run's diff against its baseline", { 200: RunDiff })
  async getRun(
    @Param({ schema: RunPath }) path: z.infer<typeof RunPath>,
    @Query({ schema: RunQuery }) query: z.infer<typeof RunQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const { history } = this.service.runtime;
    const asked = { ...path, ...query };
    const stored = await history.read((db) => reportTextOf(db, asked, asked.id));
    if (stored !== null) response.type('json').send(stored);
    else response.json(await runReport(history, await this.concluded(await this.find(asked), query.wait, response)));
  }

  @Get('pipelines/:pipeline/runs/:id/nodes/:node/profile')
  @Route('read', "Get the statistics of a node's table as a run left it", { 200: RowsProfile })
  getProfile(
    @Param({ schema: NodePath }) path: z.infer<typeof NodePath>,
    @Query({ schema: ScopeQuery }) query: z.infer<typeof ScopeQuery>,
  ): Promise<RowsProfile> {
    return nodeProfile(this.service.runtime, { ...path, ...query }, path.node);
  }

  @Post('pipelines/:pipeline/runs/:id/accept')
  @HttpCode(200)
  @Route('write', "Accept a run's changes as intended", { 200: Acceptance })
  async acceptRun(
    @Param({ schema: RunPath }) path: z.infer<typeof RunPath>,
    @Query({ schema: ScopeQuery }) query: z.infer<typeof ScopeQuery>,
  ): Promise<Acceptance> {
    const { history, config } = this.service.runtime;
    return acceptRun(history, await this.find({ ...path, ...query }), { config });
  }

  private find(run: Pick<RunRecord, 'pipeline' | 'environment' | 'id'>): Promise<RunRecord> {
    return this.service.runtime.history.read((db) => requireRun(db, run, run.id));
  }

  private concluded(run: RunRecord, seconds: number, response: Response): Promise<RunRecord> {
    return this.waits.settle(response, seconds, run, () => this.find(run));
  }
}

function pathOf({ pipeline, environment, id }: RunRecord): string {
  const query = environment === DEFAULT_ENVIRONMENT ? '' : `?environment=${encodeURIComponent(environment)}`;
  return `/v1/pipelines/${encodeURIComponent(pipeline)}/runs/${encodeURIComponent(id)}${query}`;
}
