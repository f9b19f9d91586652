import { Injectable, type INestApplication } from '@nestjs/common';
import { DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { z } from 'zod';
import { PROBLEM_TYPE, ProblemDocument } from './http/problems.js';

/** The API's document, built when it is first asked for. */
@Injectable()
export class OpenApi {
  /** Nest injects no application, so whoever creates it sets this. */
  declare app: INestApplication;
  private built: OpenAPIObject | undefined;

  get document(): OpenAPIObject {
    return (this.built ??= openApiOf(this.app));
  }
}

function openApiOf(app: INestApplication): OpenAPIObject {
  const problem = convert(ProblemDocument, 'output');
  const content = { [PROBLEM_TYPE]: { schema: { $ref: '#/components/schemas/ProblemDocument' } } };
  const outline = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('Driftline')
    .setDescription('What changed after a pipeline run, whether it matters, and which step caused it.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', bearerFormat: 'opaque', description: 'Needed where the server has tokens.' })
    .addGlobalResponse(
      { status: '4XX', description: 'The request was refused.', content },
      { status: '5XX', description: 'The server failed. After a 503, try again.', content },
    )
    .build();
  const document = SwaggerModule.createDocument(app, outline, {
    operationIdFactory: (_, method) => method,
    standardSchemaConverter: (schema, { schemaType }) => convert(schema as z.ZodType, schemaType),
  });
  const schemas = { ...document.components?.schemas, ...problem.components };
  return { ...document, components: { ...document.components, schemas } };
}

/** Nest's own conversion is to OpenAPI 3.0, which cannot say that a cell is any JSON value or null. */
function convert(schema: z.ZodType, io: 'input' | 'output'): { schema: object; components: Record<string, object> } {
  // zod has no name for the recursion inside `z.json()`, the model's only one.
  const text = JSON.stringify(z.toJSONSchema(schema, { io }))
    .replaceAll('__schema0', 'Json')
    .replaceAll('#/$defs/', '#/components/schemas/');
  const { $schema: _, $defs = {}, ...converted } = JSON.parse(text);
  return { schema: converted, components: $defs };
}
