# docs/deployment.md has an example. Values with no comment are those of Kubernetes.
# No secret is a value: each is a key of a Secret that you make.

image:
  repository: driftline # built from deploy/Dockerfile and pushed to your registry
  tag: '' # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # such as [{ name: registry }]

fullnameOverride: '' # in place of the release's name, before the name of each object

config: {} # the content of driftline.yaml
configFiles: {} # more files beside it, by name, for its `include`: such as team-sales.yaml
publicUrl: '' # where people open the pages, which alerts and dashboards link to; by default the Ingress's address
logLevel: info # silent, error, warn, info or debug
listenAddress: 0.0.0.0 # '::' in an IPv6 cluster

database:
  urlSecret: { name: driftline, key: database-url } # postgres://user:password@host/database

auth:
  tokensSecret: { name: driftline, key: tokens } # write:TOKEN,read:TOKEN

snapshots:
  url: '' # s3://…, abfss://… or gs://…
  existingClaim: driftline-snapshots # without a url: a ReadWriteMany claim

kafka:
  brokers: [] # host:port; with none, events and tasks go through the database
  prefix: '' # before each topic and group; two deployments on one cluster need different ones
  partitions: 12 # at most this many workers get tasks
  replication: 0 # 0 leaves it to the brokers
  tls:
    enabled: false
    caSecret: {} # { name, key }: the authorities to trust instead of Node's
    clientSecretName: '' # a Secret with tls.crt and tls.key
  sasl:
    mechanism: '' # plain, scram-sha-256, scram-sha-512 or oauthbearer
    usernameSecret: { name: driftline, key: kafka-username }
    passwordSecret: { name: driftline, key: kafka-password }
    # For oauthbearer, whose client's id and secret are the username and the password:
    tokenUrl: '' # the provider's token endpoint, which KEDA needs too
    scope: '' # separated by spaces
    extensions: {} # such as { logicalCluster: lkc-1, identityPoolId: pool-1 }
    tokenFile: '' # in place of a client: a path in one of extraVolumeMounts

# For every pod, the hook's too: credentials of object stores, variables that `config` names, and volumes of tables.
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []

# Each role has a Deployment, a Service and a disruption budget. `spill.size` is the room in its /tmp, past which the pod is
# evicted, and `spill.cacheSize` the part of that for files from object stores.
api:
  replicas: 2
  port: 8080
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 1Gi }
  spill: { size: 5Gi, cacheSize: 2GB, storageClass: '' }
  disruptionBudget: { enabled: true, maxUnavailable: 1 }

worker:
  replicas: 2 # without autoscaling
  port: 8080
  environment: '' # of scheduled runs
  memoryLimit: '' # for each of a worker's two tasks; by default a share of the container's limit
  resources:
    requests: { cpu: '2', memory: 4Gi }
    limits: { memory: 4Gi }
  # /tmp holds what diffs spill, and the cache of object stores. A storageClass moves it off the node's own disk.
  spill: { size: 50Gi, cacheSize: 10GB, storageClass: '' }
  disruptionBudget: { enabled: true, maxUnavailable: 1 }
  autoscaling: # needs KEDA and Kafka
    enabled: false
    minReplicas: 1 # never 0: workers also run the schedules
    maxReplicas: 12
    lagPerWorker: 10 # waiting tasks of one topic
    scaleDownAfterSeconds: 600 # a worker that is removed hands its task back

alerter:
  replicas: 1
  port: 8080
  resources:
    requests: { cpu: 50m, memory: 256Mi }
    limits: { memory: 512Mi }
  spill: { size: 1Gi, cacheSize: 100MB, storageClass: '' }
  disruptionBudget: { enabled: true, maxUnavailable: 1 }

# Each role and `migrations` also takes nodeSelector, tolerations, affinity, topologySpreadConstraints,
# priorityClassName, podAnnotations and podLabels.
migrations: # a hook that runs `driftline migrate`; the Secrets that it reads must exist beforehand
  enabled: true # without the hook, the first pod to start migrates
  activeDeadlineSeconds: 600
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }

probes: # startup and liveness ask /healthz, and only readiness asks the database
  startup: { periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150 }
  liveness: { periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 }
  readiness: { periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3 }

terminationGracePeriodSeconds: 60

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }

securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

serviceAccount:
  create: true
  name: ''
  annotations: {} # for a cloud's workload identity

service:
  type: ClusterIP
  port: 80
  annotations: {}

ingress: # to the API and the pages; give it a timeout above 300 s and a body limit of 10 MB
  enabled: false
  className: ''
  host: ''
  tlsSecretName: ''
  annotations: {}

serviceMonitor: # has the Prometheus Operator scrape every role
  enabled: false
  tokenSecret: { name: driftline, key: metrics-token } # any token; the chart lets it read /metrics alone
  interval: 30s
  labels: {}

prometheusRule: # gives the Prometheus Operator the alerts of rules/driftline.yaml
  enabled: false
  labels: {}

dashboards: # a ConfigMap for Grafana's sidecar
  enabled: false
  labels: { grafana_dashboard: '1' }
  annotations: {}
