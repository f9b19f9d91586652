import { Controller, Get, Module } from '@nestjs/common';
import type { OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { OpenApi } from '../openapi.js';
import { Route } from '../http/route.js';

@Controller()
class DocumentController {
  constructor(private readonly openApi: OpenApi) {}

  @Get('openapi.json')
  @Route('read', 'Get this document', { 200: z.looseObject({ openapi: z.string() }) })
  getOpenApi(): OpenAPIObject {
    return this.openApi.document;
  }
}

@Module({ controllers: [DocumentController] })
export class DocumentModule {}
