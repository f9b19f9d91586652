import { Body, Controller, Delete, Get, Inject, Module, Param, Post, Query, UseInterceptors } from '@nestjs/common';
import { z } from 'zod';
import { createSilence, endSilence, listSilences, requireParts, requireSilence, type Db } from '#history';
import {
  may,
  pipelinesOf,
  requireRole,
  Silence,
  SilenceInput,
  type Caller,
  type CommentInput,
  type Page,
} from '#model';
import { reading, writing, type UseCase } from '../../../core/src/index.js';
import { Who } from '../http/caller.js';
import { JsonBody } from '../http/json-body.js';
import { Route } from '../http/route.js';
import { actOf, CommentQuery } from './acts.js';
import { ById, pageOf, paging } from './parameters.js';

const flag = z.enum(['true', 'false']).transform((text) => text === 'true');
const ListQuery = z.object({
  active: flag.optional().describe('Only those that hold now, or only those that have ended.'),
  ...paging,
});

/** One that names an incident and no pipeline covers every pipeline, or the caller's where they may not silence all. */
async function silence(db: Db, caller: Caller, input: SilenceInput): Promise<Silence> {
  let { pipeline } = input;
  if (pipeline === undefined && input.incidentId !== undefined && !may(caller, 'write')) {
    const parts = await requireParts(db, input.incidentId, pipelinesOf(caller));
    ({ pipeline } = parts.find((part) => may(caller, 'write', part.pipeline)) ?? parts[0]);
  }
  requireRole(caller, 'write', pipeline);
  const { now, actor } = actOf(caller, input);
  return createSilence(db, { ...input, pipeline }, now, actor);
}

async function unsilence(db: Db, caller: Caller, id: string, input: CommentInput): Promise<Silence> {
  const { now, ...by } = actOf(caller, input);
  const { pipeline } = await requireSilence(db, id, now, pipelinesOf(caller));
  requireRole(caller, 'write', pipeline ?? undefined);
  return endSilence(db, id, now, by);
}

@Controller('v1/silences')
class SilencesController {
  constructor(
    @Inject(silence) private readonly create: UseCase<typeof silence>,
    @Inject(listSilences) private readonly list: UseCase<typeof listSilences>,
    @Inject(unsilence) private readonly end: UseCase<typeof unsilence>,
  ) {}

  @Post()
  @Route('write', 'Hold back the alerts of matching findings for a time', { 201: Silence })
  @UseInterceptors(JsonBody)
  createSilence(
    @Who() caller: Caller,
    @Body({ schema: SilenceInput }) input: z.infer<typeof SilenceInput>,
  ): Promise<Silence> {
    return this.create(caller, input);
  }

  @Get()
  @Route('read', 'List silences, newest first', { 200: pageOf(Silence) })
  listSilences(
    @Who() caller: Caller,
    @Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>,
  ): Promise<Page<Silence>> {
    return this.list({ ...query, pipelines: pipelinesOf(caller) }, query, new Date());
  }

  @Delete(':id')
  @Route('write', 'End a silence now', { 200: Silence })
  endSilence(
    @Who() caller: Caller,
    @Param({ schema: ById }) { id }: ById,
    @Query({ schema: CommentQuery }) query: CommentInput,
  ): Promise<Silence> {
    return this.end(caller, id, query);
  }
}

@Module({
  controllers: [SilencesController],
  providers: [reading(listSilences), writing(silence), writing(unsilence)],
})
export class SilencesModule {}
