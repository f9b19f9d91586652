import { Controller, Get, Inject, Module, Param, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import pLimit from 'p-limit';
import { z } from 'zod';
import { pageOfDifferingRows, requestDifferingRows, requestRunComparison, requestTableComparison } from '#pipeline';
import { requireRuns, type RunRecord, type Scope, type History } from '#history';
import {
  DifferingRow,
  DiffMode,
  DriftlineError,
  Name,
  requireRole,
  RunDiff,
  JudgedTableDiff,
  type Comparison,
} from '#model';
import type { DifferingRows } from '#model';
import { Part, reading, useCase, type UseCase } from '../../../core/src/index.js';
import { DOWNLOAD_TYPES, downloadRows } from '../download-rows.js';
import { callerOf } from '../http/caller.js';
import { Route } from '../http/route.js';
import { Waits } from '../http/waits.js';
import { SharedReads } from '../shared-reads.js';
import { environment, InPipeline, pageOf, paging, repeatable, runId, wait } from './parameters.js';

const Pending = z.object({ status: z.literal('pending') }).meta({ id: 'Pending' });
type Pending = z.infer<typeof Pending>;
const PENDING: Pending = { status: 'pending' };

const RunsQuery = z.object({ from: runId, to: runId, node: Name.optional(), environment, wait });
const NodeQuery = RunsQuery.extend({ node: Name });
const RowsQuery = NodeQuery.extend(paging);
const DownloadQuery = NodeQuery.extend({ format: z.enum(['csv', 'jsonl']).default('csv') });
const RowsPage = pageOf(DifferingRow).extend({ columns: z.array(z.string()), total: z.int(), truncated: z.boolean() });

const table = z.string().min(1).describe('A table under the roots, such as lake/orders@v12.');
const flag = z
  .enum(['true', 'false'])
  .transform((word) => word === 'true')
  .optional();
const TablesQuery = z.object({
  left: table,
  right: table,
  key: repeatable.describe('Match rows by this column. Repeat it for several.'),
  mode: DiffMode.optional(),
  exclude: repeatable.describe("Do not compare this column's values."),
  mask: repeatable.describe('Compare this column, and never show its values.'),
  rules: flag.describe('Judge the difference by the drift rules, and give their "findings".'),
  rowThreshold: z
    .string()
    .regex(/^\d+(\.\d+)?%$/, 'must be a percentage such as 5%')
    .optional()
    .describe('Apply the rules, and fail a change in rows past this.'),
  metadataOnly: flag.describe('Answer from Delta logs, Iceberg manifests and Parquet footers, and read no rows.'),
  wait,
});

@Controller('v1')
class ComparisonsController {
  // Pinning two tables takes an engine.
  private readonly inTurn = pLimit(2);
  private readonly reads = new SharedReads<Comparison<RunDiff>>();

  constructor(
    @Inject(requestRunComparison) private readonly ofRuns: UseCase<typeof requestRunComparison>,
    @Inject(requestDifferingRows) private readonly ofRows: UseCase<typeof requestDifferingRows>,
    @Inject(requestTableComparison) private readonly ofTables: UseCase<typeof requestTableComparison>,
    @Inject(requireRuns) private readonly runs: UseCase<typeof requireRuns>,
    @Part('history') private readonly history: History,
    private readonly waits: Waits,
  ) {}

  @Get('pipelines/:pipeline/compare')
  @Route('read', 'Compare any two runs, or one node in them', { 200: RunDiff, 202: Pending })
  async compareRuns(
    @Param({ schema: InPipeline }) path: z.infer<typeof InPipeline>,
    @Query({ schema: RunsQuery }) query: z.infer<typeof RunsQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const request = this.between({ ...query, ...path }, (from, to) => this.ofRuns(from, to, query.node));
    // A request that waits has its own idea of which run is the latest.
    const ask =
      query.wait > 0 ? request : (): Promise<Comparison<RunDiff>> => this.reads.read(response.req.originalUrl, request);
    response.json((await this.resultOf(ask, query.wait, response)) ?? PENDING);
  }

  @Get('pipelines/:pipeline/compare/rows')
  @Route('rows', 'List the rows in which a node differs between two runs', { 200: RowsPage, 202: Pending })
  async listDifferingRows(
    @Param({ schema: InPipeline }) path: z.infer<typeof InPipeline>,
    @Query({ schema: RowsQuery }) query: z.infer<typeof RowsQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<z.infer<typeof RowsPage> | Pending> {
    const kept = await this.resultOf(this.rowsOf(path, query), query.wait, response);
    if (kept === undefined) return PENDING;
    const page = await pageOfDifferingRows(this.history, kept, query);
    return { ...page, columns: kept.columns, total: kept.total, truncated: kept.rows < kept.total };
  }

  @Get('pipelines/:pipeline/compare/rows/download')
  @Route('rows', 'Download the rows in which a node differs between two runs', { 202: Pending })
  @ApiResponse({
    status: 200,
    description: 'The rows. The headers Driftline-Total-Rows and Driftline-Truncated say whether these are all.',
    content: { [DOWNLOAD_TYPES.csv]: {}, [DOWNLOAD_TYPES.jsonl]: {} },
  })
  async downloadDifferingRows(
    @Param({ schema: InPipeline }) path: z.infer<typeof InPipeline>,
    @Query({ schema: DownloadQuery }) query: z.infer<typeof DownloadQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const kept = await this.resultOf(this.rowsOf(path, query), query.wait, response);
    if (kept === undefined) return void response.json(PENDING);
    await downloadRows(response, this.history, kept, query);
  }

  @Get('tables/compare')
  @Route('rows', 'Compare two tables, or two versions of one', { 200: JudgedTableDiff, 202: Pending })
  async compareTables(
    @Query({ schema: TablesQuery }) { left, right, wait: seconds, ...options }: z.infer<typeof TablesQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<JudgedTableDiff | Pending> {
    // A table under the roots may be any pipeline's.
    requireRole(callerOf(response), 'rows');
    const ask = (): Promise<Comparison<JudgedTableDiff>> => this.inTurn(() => this.ofTables(left, right, options));
    return (await this.resultOf(ask, seconds, response)) ?? PENDING;
  }

  private rowsOf(path: InPipeline, query: z.infer<typeof NodeQuery>): () => Promise<Comparison<DifferingRows>> {
    return this.between({ ...query, ...path }, (from, to) => this.ofRows(from, to, query.node));
  }

  /** `latest` and `previous` are resolved once, so that a run which arrives during a wait does not change the question. */
  private between<T>(
    asked: Scope & { from: string; to: string },
    request: (from: RunRecord, to: RunRecord) => Promise<Comparison<T>>,
  ): () => Promise<Comparison<T>> {
    let { from, to } = asked;
    return async () => {
      const runs = await this.runs(asked, from, to);
      [from, to] = [runs[0].id, runs[1].id];
      return request(...runs);
    };
  }

  /** Undefined, with the status 202, while the workers are not done. */
  private async resultOf<T>(
    ask: () => Promise<Comparison<T>>,
    seconds: number,
    response: Response,
  ): Promise<T | undefined> {
    const state = await this.waits.settle(response, seconds, await ask(), ask);
    if (state.status === 'error') throw new DriftlineError(state.error.code, state.error.message);
    if (state.status === 'done') return state.result;
    response.status(202);
    return undefined;
  }
}

@Module({
  controllers: [ComparisonsController],
  providers: [
    useCase(requestRunComparison),
    useCase(requestDifferingRows),
    useCase(requestTableComparison),
    reading(requireRuns),
  ],
})
export class ComparisonsModule {}
