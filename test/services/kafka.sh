kafka_version=4.1.2
kafka_jars=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/kafka-$kafka_version
kafka_home=$data/kafka
kafka_port=$((base + 10))
kafka_controller_port=$((base + 11))
kafka_tls_port=$((base + 12))  # wants a client certificate
kafka_sasl_port=$((base + 13)) # TLS, then PLAIN or SCRAM as driftline:test-password; the user "limited" has no rights
# That port also takes OAUTHBEARER, with an unsigned JWT that has the scope "kafka" and has not expired.

kafka_install() {
  command -v java >/dev/null || apt_install default-jre-headless
  command -v openssl >/dev/null || apt_install openssl
  maven_install "$kafka_jars" "org.apache.kafka:kafka_2.13:$kafka_version" org.slf4j:slf4j-simple:1.7.36
}

kafka_java=(java -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$kafka_jars/*")

# A pid that another process has taken since does not name this configuration.
kafka_running() {
  [ -f "$kafka_home/pid" ] && grep -qsaF "$kafka_home/server.properties" "/proc/$(cat "$kafka_home/pid")/cmdline"
}

# One self-signed certificate serves as the authority, the broker's and the client's.
kafka_configure() {
  mkdir -p "$kafka_home"
  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$kafka_home/key.pem" -out "$kafka_home/cert.pem" 2>/dev/null
  cat "$kafka_home/key.pem" "$kafka_home/cert.pem" >"$kafka_home/keystore.pem"
  local listeners=PLAINTEXT://127.0.0.1:$kafka_port,SSL://127.0.0.1:$kafka_tls_port,SASL_SSL://127.0.0.1:$kafka_sasl_port
  cat >"$kafka_home/server.properties" <<PROPERTIES
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$kafka_controller_port
controller.listener.names=CONTROLLER
listeners=$listeners,CONTROLLER://127.0.0.1:$kafka_controller_port
advertised.listeners=$listeners
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs=$kafka_home/data
log.index.size.max.bytes=65536
log.cleaner.dedupe.buffer.size=8388608
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
ssl.keystore.type=PEM
ssl.keystore.location=$kafka_home/keystore.pem
ssl.truststore.type=PEM
ssl.truststore.location=$kafka_home/cert.pem
listener.name.ssl.ssl.client.auth=required
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:CN=localhost;User:driftline
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka" unsecuredValidatorAllowableClockSkewMs="1000";
listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms=3600000
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_driftline="test-password" user_limited="test-password";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
PROPERTIES
  "${kafka_java[@]}" kafka.tools.StorageTool format --cluster-id ZHJpZnRsaW5lLXRlc3RzIQ -c "$kafka_home/server.properties" \
    --add-scram 'SCRAM-SHA-256=[name=driftline,password=test-password]' \
    --add-scram 'SCRAM-SHA-512=[name=driftline,password=test-password]' >"$kafka_home/log" 2>&1 || kafka_failed
}

kafka_failed() {
  tail -n 30 "$kafka_home/log" >&2
  echo "Kafka did not start. Its log is $kafka_home/log." >&2
  exit 1
}

kafka_start() {
  kafka_install
  [ -f "$kafka_home/data/meta.properties" ] || kafka_configure
  if ! kafka_running; then
    : >"$kafka_home/log"
    setsid "${kafka_java[@]}" kafka.Kafka "$kafka_home/server.properties" >>"$kafka_home/log" 2>&1 </dev/null &
    echo $! >"$kafka_home/pid"
  fi
  local deadline=$((SECONDS + 180))
  until grep -q 'Kafka Server started' "$kafka_home/log"; do
    sleep 0.2
    kafka_running && [ $SECONDS -lt $deadline ] || kafka_failed
  done
}

# Without a shutdown, as in a crash. The process holds its ports until its last thread has gone.
kafka_stop() {
  kafka_running || return 0
  kill -9 "$(cat "$kafka_home/pid")"
  while kafka_running || (: <"/dev/tcp/127.0.0.1/$kafka_controller_port") 2>/dev/null; do sleep 0.1; done
  rm "$kafka_home/pid"
}

kafka_env() {
  echo "export TEST_KAFKA_BROKERS=127.0.0.1:$kafka_port"
  echo "export TEST_KAFKA_TLS_BROKERS=127.0.0.1:$kafka_tls_port TEST_KAFKA_SASL_BROKERS=127.0.0.1:$kafka_sasl_port"
  echo "export TEST_KAFKA_OAUTH_BROKERS=127.0.0.1:$kafka_sasl_port"
  printf 'export TEST_KAFKA_CERT=%q TEST_KAFKA_KEY=%q\n' "$kafka_home/cert.pem" "$kafka_home/key.pem"
}
