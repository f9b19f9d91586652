import { Body, Controller, Delete, Get, HttpCode, Inject, Module, Param, Post, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { pipelineConfigOf } from '#config';
import { findRun, listAudit, setRetired, type Scope } from '#history';
import { AttentionPage, AttentionStatus, AuditAction, AuditEntry, CommentInput, DriftlineError, Name } from '#model';
import { pipelinesOf, type Act, type Caller, type Page } from '#model';
import { listAttention, type Context } from '#pipeline';
import { reading, useCase, type UseCase } from '../../../core/src/index.js';
import { Who } from '../http/caller.js';
import { Lists } from '../http/lists.js';
import { Route } from '../http/route.js';
import { actOf, CommentQuery, OptionalBody } from './acts.js';
import { environment, InPipeline, pageOf, paging, period } from './parameters.js';

const name = Name.optional();
const statuses = z
  .preprocess((given) => [given].flat().flatMap((one) => String(one).split(',')), z.array(AttentionStatus))
  .optional();
const search = z
  .string()
  .max(200)
  .optional()
  .describe("Words in a pipeline's name, environment, owners or incidents' sources.");
const AttentionQuery = z.object({ search, environment: name, owner: name, status: statuses, ...paging });
const AuditQuery = z.object({
  pipeline: name,
  environment: name,
  actor: name,
  action: AuditAction.optional(),
  ...period,
  ...paging,
});
const ScopeQuery = z.object({ environment });
const RestoreQuery = CommentQuery.extend({ environment });
const Retirement = z.object({ retired: z.boolean() }).meta({ id: 'Retirement' });
type Retirement = z.infer<typeof Retirement>;

function retireKnown({ history, config }: Context, scope: Scope, retired: boolean, act: Act): Promise<Retirement> {
  return history.write(async (db) => {
    if (!pipelineConfigOf(config, scope.pipeline) && !(await findRun(db, scope, 'latest')))
      throw new DriftlineError(
        'unknown_pipeline',
        `There is no pipeline "${scope.pipeline}" in the environment "${scope.environment}".`,
      );
    await setRetired(db, scope, retired, act);
    return { retired };
  });
}

@Controller('v1')
class AttentionController {
  constructor(
    @Inject(listAttention) private readonly attention: UseCase<typeof listAttention>,
    @Inject(listAudit) private readonly audit: UseCase<typeof listAudit>,
    @Inject(retireKnown) private readonly retire: UseCase<typeof retireKnown>,
    private readonly lists: Lists,
  ) {}

  @Get('attention')
  @Route('read', 'List pipelines, those that need attention first', { 200: AttentionPage })
  async listAttention(
    @Who() caller: Caller,
    @Query({ schema: AttentionQuery }) query: z.infer<typeof AttentionQuery>,
    @Res() response: Response,
  ): Promise<void> {
    await this.lists.answer(response, () => this.attention(query, caller));
  }

  @Post('pipelines/:pipeline/retirement')
  @HttpCode(200)
  @Route('write', 'Say that a pipeline was meant to stop', { 200: Retirement })
  @OptionalBody()
  retirePipeline(
    @Who() caller: Caller,
    @Param({ schema: InPipeline }) path: InPipeline,
    @Query({ schema: ScopeQuery }) query: z.infer<typeof ScopeQuery>,
    @Body({ schema: CommentInput.default({}) }) input: CommentInput,
  ): Promise<Retirement> {
    return this.retire({ ...path, ...query }, true, actOf(caller, input));
  }

  @Delete('pipelines/:pipeline/retirement')
  @Route('write', 'Expect runs of a retired pipeline again', { 200: Retirement })
  restorePipeline(
    @Who() caller: Caller,
    @Param({ schema: InPipeline }) path: InPipeline,
    @Query({ schema: RestoreQuery }) query: z.infer<typeof RestoreQuery>,
  ): Promise<Retirement> {
    return this.retire({ ...path, ...query }, false, actOf(caller, query));
  }

  @Get('audit')
  @Route('read', 'List who accepted, silenced or retired what, newest first', { 200: pageOf(AuditEntry) })
  listAudit(
    @Who() caller: Caller,
    @Query({ schema: AuditQuery }) query: z.infer<typeof AuditQuery>,
  ): Promise<Page<AuditEntry>> {
    return this.audit(query, query, pipelinesOf(caller));
  }
}

@Module({
  controllers: [AttentionController],
  providers: [useCase(listAttention), reading(listAudit), useCase(retireKnown)],
})
export class AttentionModule {}
