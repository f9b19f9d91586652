import { Controller, Get, Inject, Module, Param, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { listBatchMeasures, listPipelines, metricHistory } from '#history';
import {
  BatchMetric,
  ColumnMetric,
  ListedMeasure,
  MeasureMetric,
  MetricName,
  MetricPoint,
  Name,
  NodeMetric,
  PipelineSummary,
  may,
  pipelinesOf,
  quotesCells,
  requireRole,
  type Caller,
  type Page,
} from '#model';
import { levelsToday, maskOfEveryRun, type Context } from '#pipeline';
import { reading, useCase, type UseCase } from '../../../core/src/index.js';
import { callerOf, Who } from '../http/caller.js';
import { Lists } from '../http/lists.js';
import { Route } from '../http/route.js';
import { environment, InPipeline, pageOf, paging, period, runId } from './parameters.js';

const ListQuery = z.object({ environment: Name.optional(), ...paging });
const NodePath = InPipeline.extend({ node: Name });
const MetricPath = NodePath.extend({
  metric: z
    .union([MetricName, MeasureMetric, BatchMetric], {
      error: `must be batch.NAME, measures.NAME or one of ${MetricName.options.join(', ')}`,
    })
    .describe(
      `A node has ${NodeMetric.options.join(', ')} and freshness. Times are milliseconds. ` +
        `With "column", there are ${ColumnMetric.options.join(', ')}, and for a time column freshness. ` +
        'measures.NAME is one of your own, and batch.NAME one that batch-measures lists.',
    ),
});
const segment = z.string().optional().describe('One segment, as JSON such as {"country":"JP"}.');
const column = z.string().optional().describe('Without it, the whole table is meant.');
const of = z
  .string()
  .optional()
  .describe('The "of" that batch-measures lists, such as JP for batch.share of a country.');
const MetricQuery = z.object({ environment, column, of, segment, ...period, ...paging });
const MeasuresQuery = z.object({ environment, column, run: runId.default('latest') });

/** With today's masks and rules. */
async function metricPoints(
  context: Context,
  asked: z.infer<typeof MetricPath & typeof MetricQuery>,
): Promise<Page<MetricPoint>> {
  const mask = await maskOfEveryRun(context, asked, asked.node);
  const levels = await levelsToday(context, asked, asked.node);
  return metricHistory(context.history, { ...asked, mask, levels }, asked);
}

async function measuresOfBatches(
  context: Context,
  asked: z.infer<typeof NodePath & typeof MeasuresQuery>,
): Promise<Page<ListedMeasure>> {
  const mask = await maskOfEveryRun(context, asked, asked.node);
  return { items: await listBatchMeasures(context.history, { ...asked, mask }), next: null };
}

@Controller('v1/pipelines')
class PipelinesController {
  constructor(
    @Inject(listPipelines) private readonly pipelines: UseCase<typeof listPipelines>,
    @Inject(metricPoints) private readonly points: UseCase<typeof metricPoints>,
    @Inject(measuresOfBatches) private readonly measures: UseCase<typeof measuresOfBatches>,
    private readonly lists: Lists,
  ) {}

  @Get()
  @Route('read', 'List pipelines by name, once for each environment', { 200: pageOf(PipelineSummary) })
  async listPipelines(
    @Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>,
    @Res() response: Response,
  ): Promise<void> {
    const covered = pipelinesOf(callerOf(response));
    await this.lists.answer(response, () => this.pipelines({ ...query, covered }, query));
  }

  @Get(':pipeline/nodes/:node/batch-measures')
  @Route('read', "List the measures of a node's batches, of the table or of a column", { 200: pageOf(ListedMeasure) })
  async listBatchMeasures(
    @Param({ schema: NodePath }) path: z.infer<typeof NodePath>,
    @Query({ schema: MeasuresQuery }) query: z.infer<typeof MeasuresQuery>,
    @Who() caller: Caller,
  ): Promise<Page<ListedMeasure>> {
    const page = await this.measures({ ...query, ...path });
    if (may(caller, 'rows', path.pipeline)) return page;
    const items = page.items.filter(({ name, of }) => !quotesCells({ metric: `batch.${name}`, of: of ?? undefined }));
    return { ...page, items };
  }

  @Get(':pipeline/nodes/:node/metrics/:metric')
  @Route('read', "Get the history of a node's or a column's metric, newest first", { 200: pageOf(MetricPoint) })
  getMetricHistory(
    @Param({ schema: MetricPath }) path: z.infer<typeof MetricPath>,
    @Query({ schema: MetricQuery }) query: z.infer<typeof MetricQuery>,
    @Who() caller: Caller,
  ): Promise<Page<MetricPoint>> {
    if (quotesCells({ ...query, ...path })) requireRole(caller, 'rows', path.pipeline);
    return this.points({ ...query, ...path });
  }
}

@Module({
  controllers: [PipelinesController],
  providers: [reading(listPipelines), useCase(metricPoints), useCase(measuresOfBatches)],
})
export class PipelinesModule {}
