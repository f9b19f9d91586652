import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { Access } from '../access/access.js';
import { OpenApi } from '../openapi.js';
import { SETTINGS, type Settings } from '../settings.js';
import { AccessGuard } from './access.guard.js';
import { InputPipe } from './input.pipe.js';
import { Listener } from './listener.js';
import { Lists } from './lists.js';
import { ProblemFilter } from './problem.filter.js';
import { QueryGuard } from './query.guard.js';
import { Waits } from './waits.js';

/** The listener, and what all its routes share. */
@Module({
  providers: [
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_GUARD, useClass: QueryGuard },
    { provide: APP_PIPE, useClass: InputPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class HttpModule {
  static of(settings: Settings, access: Access): DynamicModule {
    const providers = [
      { provide: SETTINGS, useValue: settings },
      { provide: Access, useValue: access },
      Listener,
      Lists,
      Waits,
      OpenApi,
    ];
    return { module: HttpModule, global: true, providers, exports: providers };
  }
}
