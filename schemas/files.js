import { z } from 'zod';
import { RunFile } from '#ingest';
import { ConfigFile, diffReportSchema, IGNORED_NAMES, Review } from '#model';
import { commandsPage } from './commands.js';
import { referencePage } from './reference.js';

/** The text of each file that is generated from the model and the command line, by its path in the project. */
export function generatedFiles(program) {
  const config = inputSchema(ConfigFile, 'driftline.yaml');
  return {
    'schemas/config.schema.json': json({ ...config, patternProperties: { [IGNORED_NAMES.source]: {} } }),
    'schemas/run.schema.json': json(inputSchema(RunFile, 'Driftline run description')),
    'schemas/diff-report.schema.json': json(diffReportSchema()),
    // As an input it allows fields that it does not know, which later releases add.
    'schemas/review.schema.json': json(z.toJSONSchema(Review, { io: 'input' })),
    'docs/config-reference.md': referencePage(config),
    'docs/commands.md': commandsPage(program),
  };
}

const json = (schema) => `${JSON.stringify(schema, null, 2)}\n`;

/** What a person may write, in the draft that editors know best. */
function inputSchema(model, title) {
  return { title, ...z.toJSONSchema(model, { io: 'input', target: 'draft-7', override }) };
}

function override({ zodSchema, jsonSchema }) {
  // Zod drops the default of a setting that is transformed, as it takes it for an output.
  const { default: byDefault } = z.globalRegistry.get(zodSchema) ?? {};
  if (byDefault !== undefined) jsonSchema.default = byDefault;
  // Where text is wanted, a number is read as it is written.
  if (zodSchema instanceof z.ZodString && zodSchema.safeParse('1').success) jsonSchema.type = ['string', 'number'];
  // A name is text however it is written.
  delete jsonSchema.propertyNames;
  if (isSection(zodSchema)) {
    const filled = Object.fromEntries(
      Object.entries(jsonSchema).filter(([keyword]) => !['description', 'default'].includes(keyword)),
    );
    for (const keyword of Object.keys(filled)) delete jsonSchema[keyword];
    jsonSchema.anyOf = [filled, { type: 'null' }];
  }
}

const isSection = (schema) => schema instanceof z.ZodPipe && schema.in instanceof z.ZodTransform;
