import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { InputPipe } from './input.pipe.js';
import { Lists } from './lists.js';
import { ProblemFilter } from './problem.filter.js';
import { QueryGuard } from './query.guard.js';
import { Waits } from './waits.js';
import { ComparisonsController } from '../resources/comparisons.module.js';
import { DocumentController } from '../resources/document.module.js';
import { IncidentsController } from '../resources/incidents.module.js';
import { LineageController } from '../resources/lineage.module.js';
import { PipelinesController } from '../resources/pipelines.module.js';
import { ProbesController } from '../resources/probes.module.js';
import { RunsController } from '../resources/runs.module.js';
import { SilencesController } from '../resources/silences.module.js';
import { TasksController } from '../resources/tasks.module.js';
import { Service } from '../service.js';

const API = [
  RunsController,
  LineageController,
  PipelinesController,
  ComparisonsController,
  IncidentsController,
  SilencesController,
  TasksController,
  DocumentController,
];

@Module({})
export class HttpModule {
  static of(service: Service): DynamicModule {
    return {
      module: HttpModule,
      controllers: [...(service.api ? API : []), ProbesController],
      providers: [
        { provide: Service, useValue: service },
        { provide: APP_GUARD, useClass: AccessGuard },
        { provide: APP_GUARD, useClass: QueryGuard },
        { provide: APP_PIPE, useClass: InputPipe },
        { provide: APP_FILTER, useClass: ProblemFilter },
        Lists,
        Waits,
      ],
    };
  }
}
