// `nest start alerter` is `driftline serve --role alerter`, and takes the same options after `--`.
process.argv.splice(2, 0, 'serve', '--role', 'alerter');
await import('../../cli/src/main.js');
