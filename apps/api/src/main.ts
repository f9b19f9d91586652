// `nest start api` is `driftline serve --role api`, and takes the same options after `--`.
process.argv.splice(2, 0, 'serve', '--role', 'api');
await import('../../cli/src/main.js');
