import { Controller, HttpCode, Inject, Module, Post } from '@nestjs/common';
import { z } from 'zod';
import { requeueTasks } from '#history';
import { writing, type UseCase } from '../../../core/src/index.js';
import { Route } from '../http/route.js';

const Requeued = z.object({ tasks: z.int().nonnegative() });

@Controller('v1/tasks')
class TasksController {
  constructor(@Inject(requeueTasks) private readonly requeue: UseCase<typeof requeueTasks>) {}

  @Post('requeue')
  @HttpCode(200)
  @Route('admin', 'Queue every unfinished task again, as after a restore', { 200: Requeued })
  async requeueTasks(): Promise<z.infer<typeof Requeued>> {
    return { tasks: await this.requeue() };
  }
}

@Module({ controllers: [TasksController], providers: [writing(requeueTasks)] })
export class TasksModule {}
