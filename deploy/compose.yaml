# Driftline's three roles with all that they use, on one machine. See docs/deployment.md.
name: driftline

x-driftline: &driftline
  build: { context: .., dockerfile: deploy/Dockerfile }
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-database: &database
  DRIFTLINE_DATABASE_URL: postgres://driftline@postgres:5432/driftline
  # Not in the URL, where it would need escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}

x-role: &role
  <<: *driftline
  restart: unless-stopped
  stop_grace_period: 30s
  # For object stores' credentials, and the variables that the config names.
  env_file: [{ path: driftline.env, required: false }]
  environment:
    <<: *database
    DRIFTLINE_KAFKA_BROKERS: kafka:9092
    DRIFTLINE_SNAPSHOT_URL: /var/lib/driftline/snapshots
    DRIFTLINE_PUBLIC_URL: ${DRIFTLINE_PUBLIC_URL:-http://localhost:8080}
    DRIFTLINE_TOKENS: write:${DRIFTLINE_TOKEN:?set it in deploy/.env},metrics:${METRICS_TOKEN:?set it in deploy/.env}
  volumes:
    - ${DRIFTLINE_PROJECT:-./project}:/data:ro
    - snapshots:/var/lib/driftline
    # Large diffs spill here, so it is a volume on disk and not a tmpfs.
    - /tmp
  depends_on:
    migrate: { condition: service_completed_successfully }
    kafka: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  migrate:
    <<: *driftline
    command: [migrate]
    environment: *database
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *role
    command: [serve, --role, api, --host, 0.0.0.0, --port, '8080']
    ports: ['127.0.0.1:8080:8080']

  worker:
    <<: *role
    command: [serve, --role, worker, --host, 0.0.0.0, --port, '8080']
    # A worker divides this between its tasks. With no limit, each worker would count on the whole machine.
    mem_limit: ${WORKER_MEMORY:-2g}

  alerter:
    <<: *role
    command: [serve, --role, alerter, --host, 0.0.0.0, --port, '8080']

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: driftline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP: the server that first creates the database listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, driftline]
      interval: 5s
      start_period: 60s

  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ['kafka:/var/lib/kafka/data']
    healthcheck:
      test: [CMD, bash, -c, ': </dev/tcp/127.0.0.1/9092']
      interval: 5s
      start_period: 120s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ['127.0.0.1:9090:9090']
    secrets: [metrics-token]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/driftline/rules/driftline.yaml:/etc/prometheus/driftline.yaml:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ['127.0.0.1:9093:9093']
    volumes:
      - ./alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    ports: ['127.0.0.1:3000:3000']
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../helm/driftline/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  metrics-token: { environment: METRICS_TOKEN }

volumes:
  snapshots:
  postgres:
  kafka:
  prometheus:
  alertmanager:
  grafana:
