import { Body, Controller, Delete, Get, Param, Post, Query, UseInterceptors } from '@nestjs/common';
import { z } from 'zod';
import { createSilence, endSilence, listSilences } from '#history';
import { Silence, SilenceInput, type Page } from '#model';
import { JsonBody } from '../http/json-body.js';
import { Route } from '../http/route.js';
import { Service } from '../service.js';
import { ById, pageOf, paging } from './parameters.js';

const flag = z.enum(['true', 'false']).transform((text) => text === 'true');
const ListQuery = z.object({ active: flag.optional(), ...paging });

@Controller('v1/silences')
export class SilencesController {
  constructor(private readonly service: Service) {}

  @Post()
  @Route('write', 'Hold back the alerts of matching findings for a time', { 201: Silence })
  @UseInterceptors(JsonBody)
  createSilence(@Body({ schema: SilenceInput }) input: z.infer<typeof SilenceInput>): Promise<Silence> {
    return this.service.runtime.history.write((db) => createSilence(db, input, new Date()));
  }

  @Get()
  @Route('read', 'List silences, newest first', { 200: pageOf(Silence) })
  listSilences(@Query({ schema: ListQuery }) query: z.infer<typeof ListQuery>): Promise<Page<Silence>> {
    return this.service.runtime.history.read((db) => listSilences(db, query, query, new Date()));
  }

  @Delete(':id')
  @Route('write', 'End a silence now', { 200: Silence })
  endSilence(@Param({ schema: ById }) { id }: z.infer<typeof ById>): Promise<Silence> {
    return this.service.runtime.history.write((db) => endSilence(db, id, new Date()));
  }
}
