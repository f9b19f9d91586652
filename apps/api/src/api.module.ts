import { Module } from '@nestjs/common';
import { AcceptancesModule } from './resources/acceptances.module.js';
import { AttentionModule } from './resources/attention.module.js';
import { ComparisonsModule } from './resources/comparisons.module.js';
import { ConfigModule } from './resources/config.module.js';
import { DocumentModule } from './resources/document.module.js';
import { IncidentsModule } from './resources/incidents.module.js';
import { LineageModule } from './resources/lineage.module.js';
import { PipelinesModule } from './resources/pipelines.module.js';
import { ProbesModule } from './resources/probes.module.js';
import { RunsModule } from './resources/runs.module.js';
import { SessionModule } from './resources/session.module.js';
import { SilencesModule } from './resources/silences.module.js';
import { TasksModule } from './resources/tasks.module.js';

@Module({
  imports: [
    AcceptancesModule,
    AttentionModule,
    RunsModule,
    LineageModule,
    PipelinesModule,
    ComparisonsModule,
    IncidentsModule,
    SilencesModule,
    SessionModule,
    TasksModule,
    ConfigModule,
    DocumentModule,
    ProbesModule,
  ],
})
export class ApiModule {}
