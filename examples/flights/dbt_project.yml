name: flights
profile: flights
flags:
  send_anonymous_usage_stats: false
models:
  flights:
    +materialized: table
