import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { AccessGuard } from './http/access.guard.js';
import { InputPipe } from './http/input.pipe.js';
import { Lists } from './http/lists.js';
import { ProblemFilter } from './http/problem.filter.js';
import { QueryGuard } from './http/query.guard.js';
import { Waits } from './http/waits.js';
import { ComparisonsController } from './routes/comparisons.controller.js';
import { DocumentController } from './routes/document.controller.js';
import { IncidentsController } from './routes/incidents.controller.js';
import { LineageController } from './routes/lineage.controller.js';
import { PipelinesController } from './routes/pipelines.controller.js';
import { ProbesController } from './routes/probes.controller.js';
import { RunsController } from './routes/runs.controller.js';
import { SilencesController } from './routes/silences.controller.js';
import { TasksController } from './routes/tasks.controller.js';
import { Service } from './service.js';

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
