import { Body, Controller, Get, HttpCode, Inject, Module, Param, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import { Acceptance, AcceptancePreview, AcceptInput, Name, requireRole, type Caller } from '#model';
import { acceptChanges, previewAcceptance, requireTarget, type Context, type Named } from '#pipeline';
import { useCase, type UseCase } from '../../../core/src/index.js';
import { Who } from '../http/caller.js';
import { Route } from '../http/route.js';
import { actOf, OptionalBody } from './acts.js';
import { ById, environment, RunPath } from './parameters.js';

const RunQuery = z.object({ environment });
const PartQuery = z.object({
  pipeline: Name.optional().describe(
    "Whose part of an incident that spans pipelines. By default the cause's, or the first that you may see.",
  ),
});
const Input = AcceptInput.default({});

function previewFor({ history, config }: Context, caller: Caller, named: Named): Promise<AcceptancePreview> {
  return history.read(async (db) => previewAcceptance(db, await requireTarget(db, named, caller), config));
}

async function acceptFor(
  { history, config }: Context,
  caller: Caller,
  named: Named,
  input: AcceptInput,
): Promise<Acceptance> {
  const target = await history.read((db) => requireTarget(db, named, caller));
  requireRole(caller, 'write', target.pipeline);
  return acceptChanges(history, target, { ...actOf(caller, input), config, previewed: input });
}

@Controller('v1')
class AcceptancesController {
  constructor(
    @Inject(previewFor) private readonly preview: UseCase<typeof previewFor>,
    @Inject(acceptFor) private readonly accept: UseCase<typeof acceptFor>,
  ) {}

  @Get('pipelines/:pipeline/runs/:id/acceptance')
  @Route('read', 'Get what accepting a run would close', { 200: AcceptancePreview })
  previewRun(
    @Who() caller: Caller,
    @Param({ schema: RunPath }) path: z.infer<typeof RunPath>,
    @Query({ schema: RunQuery }) query: z.infer<typeof RunQuery>,
  ): Promise<AcceptancePreview> {
    return this.preview(caller, { kind: 'run', ...path, ...query });
  }

  @Post('pipelines/:pipeline/runs/:id/accept')
  @HttpCode(200)
  @Route('write', "Accept a run's changes as intended", { 200: Acceptance })
  @OptionalBody()
  acceptRun(
    @Who() caller: Caller,
    @Param({ schema: RunPath }) path: z.infer<typeof RunPath>,
    @Query({ schema: RunQuery }) query: z.infer<typeof RunQuery>,
    @Body({ schema: Input }) input: AcceptInput,
  ): Promise<Acceptance> {
    return this.accept(caller, { kind: 'run', ...path, ...query }, input);
  }

  @Get('incidents/:id/acceptance')
  @Route('read', 'Get what accepting an incident would close', { 200: AcceptancePreview })
  previewIncident(
    @Who() caller: Caller,
    @Param({ schema: ById }) { id }: ById,
    @Query({ schema: PartQuery }) { pipeline }: z.infer<typeof PartQuery>,
  ): Promise<AcceptancePreview> {
    return this.preview(caller, { kind: 'incident', id, pipeline });
  }

  @Post('incidents/:id/accept')
  @HttpCode(200)
  @Route('write', "Accept one incident's changes as intended", { 200: Acceptance })
  @OptionalBody()
  acceptIncident(
    @Who() caller: Caller,
    @Param({ schema: ById }) { id }: ById,
    @Query({ schema: PartQuery }) { pipeline }: z.infer<typeof PartQuery>,
    @Body({ schema: Input }) input: AcceptInput,
  ): Promise<Acceptance> {
    return this.accept(caller, { kind: 'incident', id, pipeline }, input);
  }

  @Get('findings/:id/acceptance')
  @Route('read', 'Get what accepting a finding would close', { 200: AcceptancePreview })
  previewFinding(@Who() caller: Caller, @Param({ schema: ById }) { id }: ById): Promise<AcceptancePreview> {
    return this.preview(caller, { kind: 'finding', id });
  }

  @Post('findings/:id/accept')
  @HttpCode(200)
  @Route('write', "Accept one finding's change as intended", { 200: Acceptance })
  @OptionalBody()
  acceptFinding(
    @Who() caller: Caller,
    @Param({ schema: ById }) { id }: ById,
    @Body({ schema: Input }) input: AcceptInput,
  ): Promise<Acceptance> {
    return this.accept(caller, { kind: 'finding', id }, input);
  }
}

@Module({ controllers: [AcceptancesController], providers: [useCase(previewFor), useCase(acceptFor)] })
export class AcceptancesModule {}
