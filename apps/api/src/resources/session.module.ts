import { Controller, Get, Module } from '@nestjs/common';
import { Caller } from '#model';
import { Who } from '../http/caller.js';
import { Route } from '../http/route.js';

@Controller('v1')
class SessionController {
  @Get('me')
  @Route('known', 'Get who is calling, and their roles', { 200: Caller })
  getCaller(@Who() caller: Caller): Caller {
    return caller;
  }
}

@Module({ controllers: [SessionController] })
export class SessionModule {}
