import { Module, type DynamicModule } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { DEFAULT_ENVIRONMENT } from '#model';
import { sweepLineage, sweepOverdue, takeLineageEvent, watchPipeline } from '#pipeline';
import { pruneHistory, shrinkHistory } from '#retention';
import { useCase } from '../../core/src/index.js';
import { LineageConsumer } from './lineage-consumer.js';
import { ENVIRONMENT, Schedules } from './schedules.js';
import { runTaskUntil, TaskConsumer } from './task-consumer.js';

const USE_CASES = [
  runTaskUntil,
  takeLineageEvent,
  sweepLineage,
  sweepOverdue,
  watchPipeline,
  pruneHistory,
  shrinkHistory,
];

/** Takes snapshots, compares tables and runs the schedules. Any number of workers may share a history. */
@Module({
  imports: [ScheduleModule.forRoot()],
  providers: [Schedules, TaskConsumer, LineageConsumer, ...USE_CASES.map(useCase)],
})
export class WorkerModule {
  static in(environment = DEFAULT_ENVIRONMENT): DynamicModule {
    return { module: WorkerModule, providers: [{ provide: ENVIRONMENT, useValue: environment }] };
  }
}
