trino_version=434
trino_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/trino-$trino_version
trino_home=$data/trino
trino_port=$((base + 24))
trino_tls_port=$((base + 25)) # takes the password of driftline:test-password or zoë:clé, or a JWT signed with jwt.key

trino_install() {
  command -v openssl >/dev/null || apt_install openssl
  [ -d "$trino_prefix/opt/trino-server" ] ||
    micromamba create --yes --quiet --prefix "$trino_prefix" --channel conda-forge "trino-server=$trino_version" >&2
}

# A pid that another process has taken since does not name this configuration.
trino_running() {
  [ -f "$trino_home/pid" ] && grep -qsaF "$trino_home/etc/config.properties" "/proc/$(cat "$trino_home/pid")/cmdline"
}

# Two catalogs, so that a diff can cross them.
trino_configure() {
  mkdir -p "$trino_home"/{etc/catalog,plugin}
  cd "$trino_home"
  ln -sfn "$trino_prefix"/opt/trino-server/plugin/{memory,password-authenticators} plugin/
  printf 'connector.name=memory\nmemory.max-data-per-node=64MB\nmemory.splits-per-node=1\n' |
    tee etc/catalog/memory.properties >etc/catalog/other.properties
  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 \
    -keyout key.pem -out cert.pem 2>/dev/null
  cat key.pem cert.pem >keystore.pem
  openssl rand -base64 48 >jwt.key
  local hash
  hash=$(openssl kdf -keylen 32 -kdfopt digest:SHA1 -kdfopt pass:test-password -kdfopt hexsalt:5a17 -kdfopt iter:1000 PBKDF2)
  echo "driftline:1000:5a17:${hash//:/}" | tr A-F a-f >passwords
  hash=$(openssl kdf -keylen 32 -kdfopt digest:SHA1 -kdfopt pass:clé -kdfopt hexsalt:5a17 -kdfopt iter:1000 PBKDF2)
  echo "zoë:1000:5a17:${hash//:/}" | tr A-F a-f >>passwords
  printf 'password-authenticator.name=file\nfile.password-file=passwords\n' >etc/password-authenticator.properties
  cat >etc/config.properties <<PROPERTIES
node.environment=test
node.id=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
coordinator=true
discovery.uri=http://127.0.0.1:$trino_port
http-server.http.port=$trino_port
http-server.https.enabled=true
http-server.https.port=$trino_tls_port
http-server.https.keystore.path=keystore.pem
http-server.authentication.type=PASSWORD,JWT
http-server.authentication.jwt.key-file=jwt.key
http-server.authentication.allow-insecure-over-http=true
http-server.log.enabled=false
internal-communication.shared-secret=test-secret
web-ui.enabled=false
query.max-history=20
query.min-expire-age=30s
task.concurrency=1
task.max-worker-threads=4
PROPERTIES
}

trino_answers() {
  curl -fs "http://127.0.0.1:$trino_port/v1/info" | grep -q '"starting":false'
}

# The time zone is not Driftline's, so that the tests show what a session does with it.
trino_start() {
  trino_install
  trino_running || (
    trino_configure
    setsid "$trino_prefix/bin/java" -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m \
      -Dcom.sun.management.jmxremote.host=127.0.0.1 -Djdk.attach.allowAttachSelf=true -Dfile.encoding=UTF-8 -Duser.timezone=Asia/Kolkata \
      -Dconfig="$trino_home/etc/config.properties" -cp "$trino_prefix/opt/trino-server/lib/*" \
      io.trino.server.TrinoServer >log 2>&1 </dev/null &
    echo $! >pid
  )
  local deadline=$((SECONDS + 240))
  until trino_answers; do
    sleep 0.5
    if ! trino_running || [ $SECONDS -ge $deadline ]; then
      tail -n 30 "$trino_home/log" >&2
      echo "Trino did not start. Its log is $trino_home/log." >&2
      exit 1
    fi
  done
}

# Without a shutdown, as in a crash.
trino_stop() {
  trino_running || return 0
  kill -9 "$(cat "$trino_home/pid")"
  while trino_running || (: <"/dev/tcp/127.0.0.1/$trino_port") 2>/dev/null; do sleep 0.1; done
  rm "$trino_home/pid"
}

trino_env() {
  [ -d "$trino_prefix" ] || return 0
  echo "export TEST_TRINO_URL=trino://driftline@127.0.0.1:$trino_port TEST_TRINO_TLS_PORT=$trino_tls_port"
  printf 'export TEST_TRINO_CERT=%q TEST_TRINO_JWT_KEY=%q\n' "$trino_home/cert.pem" "$trino_home/jwt.key"
}
