import { Module, type DynamicModule } from '@nestjs/common';
import { Dispatcher } from '#alerts';
import type { Runtime } from '#pipeline';
import { FindingsConsumer, RUNTIME } from './findings.consumer.js';

@Module({ providers: [FindingsConsumer] })
export class AlerterModule {
  static of(runtime: Runtime, dispatcher: Dispatcher): DynamicModule {
    return {
      module: AlerterModule,
      providers: [
        { provide: RUNTIME, useValue: runtime },
        { provide: Dispatcher, useValue: dispatcher },
      ],
    };
  }
}
