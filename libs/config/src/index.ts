export * from './config.js';
export * from './document.js';
export * from './lookup.js';
export * from './deployment.js';
export * from './installation.js';
export * from './locations.js';
export * from './variables.js';
export * from './masks.js';
