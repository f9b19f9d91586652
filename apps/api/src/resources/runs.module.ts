import { Body, Controller, Get, Inject, Module, Param, Post, Query, Res, UseInterceptors } from '@nestjs/common';
import type { Response } from 'express';
import pLimit from 'p-limit';
import { z } from 'zod';
import { nodeProfile, runReport, type Context } from '#pipeline';
import { listRuns, reportTextOf, requireRun, type RunRecord } from '#history';
import { DriftlineError, may, Name, pipelinesOf, RowsProfile, runPathOf } from '#model';
import { Run, RunDiff, RunStatus, RunSummary } from '#model';
import { reading, useCase, type UseCase } from '../../../core/src/index.js';
import { SETTINGS, type Settings } from '../settings.js';
import { takeConfiguredRun, takePostedRun } from '../access/posted.js';
import { callerOf } from '../http/caller.js';
import { JsonBody } from '../http/json-body.js';
import { Lists } from '../http/lists.js';
import { Route } from '../http/route.js';
import { Waits } from '../http/waits.js';
import {
  environment,
  InPipeline,
  isSortable,
  pageOf,
  paging,
  period,
  RunPath,
  UNSORTABLE,
  wait,
} from './parameters.js';

const PostedRun = Run.refine(({ startedAt }) => isSortable(startedAt), { path: ['startedAt'], error: UNSORTABLE });
const TakenRun = RunDiff.extend({ url: z.string() }).meta({ id: 'TakenRun' });
const TakeQuery = z.object({
  wait,
  environment: Name.optional().describe('For a description that names none.'),
});
const ListQuery = z.object({ environment, status: RunStatus.optional(), ...period, ...paging });
const RunQuery = z.object({ environment, wait });
const NodePath = RunPath.extend({ node: Name });
const ScopeQuery = z.object({ environment });

const reportOn = ({ history }: Context, run: RunRecord): Promise<RunDiff> => runReport(history, run);

@Controller('v1')
class RunsController {
  // Each holds an engine and a database connection, so a burst of runs must not take all there are.
  private readonly inTurn = pLimit(4);

  constructor(
    @Inject(takePostedRun) private readonly take: UseCase<typeof takePostedRun>,
    @Inject(takeConfiguredRun) private readonly takeConfigured: UseCase<typeof takeConfiguredRun>,
    @Inject(reportOn) private readonly report: UseCase<typeof reportOn>,
    @Inject(nodeProfile) private readonly profile: UseCase<typeof nodeProfile>,
    @Inject(listRuns) private readonly runs: UseCase<typeof listRuns>,
    @Inject(requireRun) private readonly find: UseCase<typeof requireRun>,
    @Inject(reportTextOf) private readonly storedReport: UseCase<typeof reportTextOf>,
    @Inject(SETTINGS) private readonly settings: Settings,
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
    if (description.nodes.length > this.settings.maxNodes) {
      const message = `The run has ${description.nodes.length} nodes and the limit is ${this.settings.maxNodes}. Raise DRIFTLINE_MAX_NODES.`;
      throw new DriftlineError('too_many_nodes', message);
    }
    const run = { ...description, environment: description.environment ?? query.environment };
    return this.answerTaken(() => this.take(callerOf(response), run), query.wait, response);
  }

  @Post('pipelines/:pipeline/runs')
  @Route('write', "Take in a run of a pipeline as the server's config lists it", { 200: TakenRun, 202: TakenRun })
  takeConfiguredRun(
    @Param({ schema: InPipeline }) { pipeline }: z.infer<typeof InPipeline>,
    @Query({ schema: TakeQuery }) query: z.infer<typeof TakeQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<z.infer<typeof TakenRun>> {
    return this.answerTaken(
      () =>
        this.takeConfigured(callerOf(response), { pipeline, environment: query.environment }, this.settings.maxNodes),
      query.wait,
      response,
    );
  }

  @Get('runs')
  @Route('read', "List every pipeline's runs, newest first", { 200: pageOf(RunSummary) })
  async listAllRuns(
    @Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const covered = pipelinesOf(callerOf(response));
    await this.lists.answer(response, () => this.runs({ ...query, covered }, query));
  }

  @Get('pipelines/:pipeline/runs')
  @Route('read', "List a pipeline's runs, newest first", { 200: pageOf(RunSummary) })
  async listRuns(
    @Param({ schema: InPipeline }) { pipeline }: z.infer<typeof InPipeline>,
    @Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, () => this.runs({ ...query, pipeline }, query));
  }

  @Get('pipelines/:pipeline/runs/:id')
  @Route('read', "Get a run's diff against its baseline", { 200: RunDiff })
  async getRun(
    @Param({ schema: RunPath }) path: z.infer<typeof RunPath>,
    @Query({ schema: RunQuery }) query: z.infer<typeof RunQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const asked = { ...path, ...query };
    const stored = may(callerOf(response), 'rows', path.pipeline) ? await this.storedReport(asked, asked.id) : null;
    if (stored !== null) response.type('json').send(stored);
    else response.json(await this.report(await this.concluded(await this.find(asked, asked.id), query.wait, response)));
  }

  @Get('pipelines/:pipeline/runs/:id/nodes/:node/profile')
  @Route('read', "Get the statistics of a node's table as a run left it", { 200: RowsProfile })
  getProfile(
    @Param({ schema: NodePath }) path: z.infer<typeof NodePath>,
    @Query({ schema: ScopeQuery }) query: z.infer<typeof ScopeQuery>,
  ): Promise<RowsProfile> {
    return this.profile({ ...path, ...query }, path.node);
  }

  private async answerTaken(
    take: () => Promise<RunRecord & { stored: boolean }>,
    seconds: number,
    response: Response,
  ): Promise<z.infer<typeof TakenRun>> {
    const { stored, ...taken } = await this.inTurn(take);
    const report = await this.report(await this.concluded(taken, seconds, response));
    const url = runPathOf(taken);
    response.status(seconds > 0 && report.status !== 'pending' ? 200 : 202).location(url);
    return { ...report, ...(stored && { stored }), url };
  }

  private concluded(run: RunRecord, seconds: number, response: Response): Promise<RunRecord> {
    return this.waits.settle(response, seconds, run, () => this.find(run, run.id));
  }
}

@Module({
  controllers: [RunsController],
  providers: [
    useCase(takePostedRun),
    useCase(takeConfiguredRun),
    useCase(reportOn),
    useCase(nodeProfile),
    reading(listRuns),
    reading(requireRun),
    reading(reportTextOf),
  ],
})
export class RunsModule {}
