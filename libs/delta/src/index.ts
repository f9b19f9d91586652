export * from '../../sources/src/formats/delta/log/index.js';
