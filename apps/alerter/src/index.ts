import { Module } from '@nestjs/common';
import { Dispatcher } from '#alerts';
import { fromParts } from '../../core/src/index.js';
import { FindingsConsumer } from './findings.consumer.js';

/** Its start throws `invalid_config` for a route that could never deliver, such as one whose variable is not set. */
@Module({ providers: [fromParts(Dispatcher, (runtime) => new Dispatcher(runtime)), FindingsConsumer] })
export class AlerterModule {}
