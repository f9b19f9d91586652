import { Controller, Get, Inject, Module } from '@nestjs/common';
import { sharedRefusal } from '#history';
import { ConfigStatus, may, type Caller } from '#model';
import type { Runtime } from '#pipeline';
import { useCase, type UseCase } from '../../../core/src/index.js';
import { Who } from '../http/caller.js';
import { Route } from '../http/route.js';

const WITHHELD = "An admin can see the reason here, and so can whoever reads the server's log.";

async function configStatus({ history, liveConfig }: Runtime, caller: Caller): Promise<ConfigStatus> {
  const loadedAt = liveConfig.loadedAt.toISOString();
  const refusal = liveConfig.refusal ?? (await history.read((db) => sharedRefusal(db, new Date())));
  if (refusal === undefined) return { status: 'ok', loadedAt };
  const { code, message, refusedAt } = refusal;
  // The reason may name any team's files and settings.
  return {
    status: 'refused',
    loadedAt,
    error: { code, message: may(caller, 'admin') ? message : WITHHELD },
    refusedAt,
  };
}

@Controller('v1/config')
class ConfigController {
  constructor(@Inject(configStatus) private readonly status: UseCase<typeof configStatus>) {}

  @Get()
  @Route('read', 'Get whether any process refuses the config that its files hold', { 200: ConfigStatus })
  getConfigStatus(@Who() caller: Caller): Promise<ConfigStatus> {
    return this.status(caller);
  }
}

@Module({ controllers: [ConfigController], providers: [useCase(configStatus)] })
export class ConfigModule {}
