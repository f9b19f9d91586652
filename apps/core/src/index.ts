import 'reflect-metadata';
import { Inject, Module, type DynamicModule, type Provider, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { Db } from '#history';
import { runtimeOf, type Role, type Runtime } from '#pipeline';

const PARTS = ['history', 'liveConfig', 'events', 'metrics', 'logger', 'deployment', 'signal', 'memoryLimit'] as const;

export type RoleModule = Type | DynamicModule;

/** The root of a process: a provider for each part of the runtime, which all its roles share. The caller closes them. */
@Module({})
export class CoreModule {
  static of(runtime: Runtime, roles: RoleModule[]): DynamicModule {
    const providers = PARTS.map((part) => ({ provide: part, useFactory: () => runtime[part] }));
    return { module: CoreModule, global: true, imports: roles, providers, exports: providers };
  }
}

/** Runs roles with no listener. */
export function startRoles(runtime: Runtime, roles: RoleModule[]): Promise<Role> {
  return NestFactory.createApplicationContext(CoreModule.of(runtime, roles), { logger: false, abortOnError: false });
}

/** Injects one part of the runtime. */
export const Part: (name: (typeof PARTS)[number]) => ParameterDecorator = Inject;

/** Provides something from a library, which knows no Nest and takes the parts as one argument. */
export function fromParts(provide: Function, make: (runtime: Runtime) => unknown): Provider {
  const useFactory = (...parts: unknown[]): unknown =>
    make(
      runtimeOf(
        Object.fromEntries(PARTS.map((name, at) => [name, parts[at]])) as Pick<Runtime, (typeof PARTS)[number]>,
      ),
    );
  return { provide, inject: [...PARTS], useFactory };
}

type Work<First> = (first: First, ...rest: never[]) => Promise<unknown>;

/** What `@Inject(work)` gives for a function that one of the three below provides: it lacks the first argument. */
export type UseCase<F> = F extends (first: never, ...rest: infer Rest) => infer R ? (...rest: Rest) => R : never;

/** Each call keeps the config with which it began. */
export function useCase(work: Work<Runtime>): Provider {
  const run = (runtime: Runtime, ...rest: never[]): Promise<unknown> => work({ ...runtime }, ...rest);
  return fromParts(work, (runtime) => run.bind(null, runtime));
}

export const reading = (query: Work<Db>): Provider => onHistory('read', query);

/** Each call is one transaction. */
export const writing = (change: Work<Db>): Provider => onHistory('write', change);

function onHistory(access: 'read' | 'write', work: Work<Db>): Provider {
  const run = ({ history }: Runtime, ...rest: never[]): Promise<unknown> => history[access]((db) => work(db, ...rest));
  return fromParts(work, (runtime) => run.bind(null, runtime));
}
