import { Body, Controller, Delete, Get, Inject, Module, Param, Post, Query, UseInterceptors } from '@nestjs/common';
import { z } from 'zod';
import { createSilence, endSilence, listSilences } from '#history';
import { Silence, SilenceInput, type Page } from '#model';
import { reading, writing, type UseCase } from '../../../core/src/index.js';
import { JsonBody } from '../http/json-body.js';
import { Route } from '../http/route.js';
import { ById, pageOf, paging } from './parameters.js';

const flag = z.enum(['true', 'false']).transform((text) => text === 'true');
const ListQuery = z.object({ active: flag.optional(), ...paging });

@Controller('v1/silences')
class SilencesController {
  constructor(
    @Inject(createSilence) private readonly create: UseCase<typeof createSilence>,
    @Inject(listSilences) private readonly list: UseCase<typeof listSilences>,
    @Inject(endSilence) private readonly end: UseCase<typeof endSilence>,
  ) {}

  @Post()
  @Route('write', 'Hold back the alerts of matching findings for a time', { 201: Silence })
  @UseInterceptors(JsonBody)
  createSilence(@Body({ schema: SilenceInput }) input: z.infer<typeof SilenceInput>): Promise<Silence> {
    return this.create(input, new Date());
  }

  @Get()
  @Route('read', 'List silences, newest first', { 200: pageOf(Silence) })
  listSilences(@Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>): Promise<Page<Silence>> {
    return this.list(query, query, new Date());
  }

  @Delete(':id')
  @Route('write', 'End a silence now', { 200: Silence })
  endSilence(@Param({ schema: ById }) { id }: z.infer<typeof ById>): Promise<Silence> {
    return this.end(id, new Date());
  }
}

@Module({
  controllers: [SilencesController],
  providers: [reading(listSilences), writing(createSilence), writing(endSilence)],
})
export class SilencesModule {}
