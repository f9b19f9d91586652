import { SLOW_SUITES } from './test/support/slow-suites.js';

// No test, and no process that one starts, may look for a cloud's metadata server.
Object.assign(process.env, { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' });

export default {
  testMatch: ['<rootDir>/{apps,libs,test}/**/*.spec.ts'],
  testPathIgnorePatterns: ['/node_modules/', ...SLOW_SUITES.map((path) => `<rootDir>/${path}`)],
  modulePathIgnorePatterns: ['<rootDir>/dist/'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^#([a-z]+)$': '<rootDir>/libs/$1/src/index.ts', '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
  reporters: ['default', '<rootDir>/test/support/summary-reporter.js'],
  testTimeout: 120_000,
  // Most suites wait on other processes, so no core need be kept free.
  maxWorkers: '100%',
  // A worker with nothing left open can need more than the default 500 ms to exit, and would be reported as a leak.
  workerGracefulExitTimeout: 10_000,
};
