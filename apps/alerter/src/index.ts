import { Module } from '@nestjs/common';
import { Dispatchers } from '#alerts';
import { fromParts } from '../../core/src/index.js';
import { FindingsConsumer } from './findings.consumer.js';

/** Its start throws `invalid_config` for a route that could never deliver, such as one whose variable is not set. */
@Module({
  providers: [fromParts(Dispatchers, (runtime) => new Dispatchers(runtime, runtime.liveConfig)), FindingsConsumer],
})
export class AlerterModule {}
