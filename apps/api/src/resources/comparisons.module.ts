import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import pLimit from 'p-limit';
import { z } from 'zod';
import { pageOfDifferingRows, requestDifferingRows, requestRunComparison, requestTableComparison } from '#pipeline';
import { requireRuns, type RunRecord, type Scope } from '#history';
import { DifferingRow, DiffMode, DriftlineError, Name, RunDiff, TableDiff, type Comparison } from '#model';
import { DOWNLOAD_TYPES, downloadRows } from '../download-rows.js';
import { Route } from '../http/route.js';
import { Waits } from '../http/waits.js';
import { Service } from '../service.js';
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
const TablesQuery = z.object({
  left: table,
  right: table,
  key: repeatable,
  mode: DiffMode.optional(),
  exclude: repeatable,
  mask: repeatable,
  wait,
});

@Controller('v1')
export class ComparisonsController {
  // Pinning two tables takes an engine.
  private readonly inTurn = pLimit(2);
  private readonly reads = new SharedReads<Comparison<RunDiff>>();

  constructor(
    private readonly service: Service,
    private readonly waits: Waits,
  ) {}

  @Get('pipelines/:pipeline/compare')
  @Route('read', 'Compare any two runs, or one node in them', { 200: RunDiff, 202: Pending })
  async compareRuns(
    @Param({ schema: InPipeline }) path: z.infer<typeof InPipeline>,
    @Query({ schema: RunsQuery }) query: z.infer<typeof RunsQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const request = this.between({ ...query, ...path }, requestRunComparison);
    // A request that waits has its own idea of which run is the latest.
    const ask =
      query.wait > 0 ? request : (): Promise<Comparison<RunDiff>> => this.reads.read(response.req.originalUrl, request);
    response.json((await this.resultOf(ask, query.wait, response)) ?? PENDING);
  }

  @Get('pipelines/:pipeline/compare/rows')
  @Route('read', 'List the rows in which a node differs between two runs', { 200: RowsPage, 202: Pending })
  async listDifferingRows(
    @Param({ schema: InPipeline }) path: z.infer<typeof InPipeline>,
    @Query({ schema: RowsQuery }) query: z.infer<typeof RowsQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<z.infer<typeof RowsPage> | Pending> {
    const kept = await this.resultOf(this.between({ ...query, ...path }, requestDifferingRows), query.wait, response);
    if (kept === undefined) return PENDING;
    const page = await pageOfDifferingRows(this.service.runtime.history, kept, query);
    return { ...page, columns: kept.columns, total: kept.total, truncated: kept.rows < kept.total };
  }

  @Get('pipelines/:pipeline/compare/rows/download')
  @Route('read', 'Download the rows in which a node differs between two runs', { 202: Pending })
  @ApiResponse({
    status: 200,
    description: 'The rows.',
    content: { [DOWNLOAD_TYPES.csv]: {}, [DOWNLOAD_TYPES.jsonl]: {} },
  })
  async downloadDifferingRows(
    @Param({ schema: InPipeline }) path: z.infer<typeof InPipeline>,
    @Query({ schema: DownloadQuery }) query: z.infer<typeof DownloadQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const kept = await this.resultOf(this.between({ ...query, ...path }, requestDifferingRows), query.wait, response);
    if (kept === undefined) return void response.json(PENDING);
    await downloadRows(response, this.service.runtime.history, kept, query);
  }

  @Get('tables/compare')
  @Route('read', 'Compare two tables, or two versions of one', { 200: TableDiff, 202: Pending })
  async compareTables(
    @Query({ schema: TablesQuery }) { left, right, wait: seconds, ...options }: z.infer<typeof TablesQuery>,
    @Res({ passthrough: true }) response: Response,
  ): Promise<TableDiff | Pending> {
    const ask = (): Promise<Comparison<TableDiff>> =>
      this.inTurn(() => requestTableComparison(this.service.runtime, left, right, options));
    return (await this.resultOf(ask, seconds, response)) ?? PENDING;
  }

  /** `latest` and `previous` are resolved once, so that a run which arrives during a wait does not change the question. */
  private between<Node, T>(
    asked: Scope & { from: string; to: string; node?: Node },
    request: (runtime: Service['runtime'], from: RunRecord, to: RunRecord, node: Node) => Promise<Comparison<T>>,
  ): () => Promise<Comparison<T>> {
    const { runtime } = this.service;
    let { from, to } = asked;
    return async () => {
      const runs = await runtime.history.read((db) => requireRuns(db, asked, from, to));
      [from, to] = [runs[0].id, runs[1].id];
      return request(runtime, ...runs, asked.node!);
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
