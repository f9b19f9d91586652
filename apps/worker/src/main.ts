// `nest start worker` is `driftline serve --role worker`, and takes the same options after `--`.
process.argv.splice(2, 0, 'serve', '--role', 'worker');
await import('../../cli/src/main.js');
