import { Controller, HttpCode, Post } from '@nestjs/common';
import { z } from 'zod';
import { requeueTasks } from '#history';
import { Route } from '../http/route.js';
import { Service } from '../service.js';

const Requeued = z.object({ tasks: z.int().nonnegative() });

@Controller('v1/tasks')
export class TasksController {
  constructor(private readonly service: Service) {}

  @Post('requeue')
  @HttpCode(200)
  @Route('write', 'Queue every unfinished task again, as after a restore', { 200: Requeued })
  async requeueTasks(): Promise<z.infer<typeof Requeued>> {
    return { tasks: await this.service.runtime.history.write(requeueTasks) };
  }
}
