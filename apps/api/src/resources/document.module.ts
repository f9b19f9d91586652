import { Controller, Get } from '@nestjs/common';
import type { OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { Route } from '../http/route.js';
import { Service } from '../service.js';

@Controller()
export class DocumentController {
  constructor(private readonly service: Service) {}

  @Get('openapi.json')
  @Route('read', 'Get this document', { 200: z.looseObject({ openapi: z.string() }) })
  getOpenApi(): OpenAPIObject {
    return this.service.document();
  }
}
