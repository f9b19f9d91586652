spark_version=4.0.1
spark_delta_version=4.0.1
spark_iceberg_version=1.10.0
spark_home=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/spark-$spark_version-delta-$spark_delta_version
spark_data=$data/spark
spark_port=$((base + 70))
spark_token=test-spark-token

spark_install() {
  command -v java >/dev/null || apt_install default-jre-headless
  command -v mvn >/dev/null || apt_install maven
  [ -d "$spark_home" ] || spark_unpack
  [ -f "$spark_home/jars/iceberg-spark-runtime-4.0_2.13-$spark_iceberg_version.jar" ] || spark_add_iceberg
}

# spark_fetch_jar GROUP:NAME:VERSION FOLDER
spark_fetch_jar() {
  mkdir -p "$2"
  (cd "$2" && mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy -Dartifact="$1" -DoutputDirectory="$2" >&2)
}

spark_add_iceberg() {
  local work
  work=$(mktemp -d "$spark_home.XXXXXX")
  spark_fetch_jar "org.apache.iceberg:iceberg-spark-runtime-4.0_2.13:$spark_iceberg_version" "$work"
  rm -f "$spark_home"/jars/iceberg-spark-runtime-*.jar
  mv "$work"/*.jar "$spark_home/jars"
  rm -r "$work"
}

# pyspark's source archive holds all of Spark. Unpacking it is far quicker than building a wheel of it.
spark_unpack() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  mkdir -p "$(dirname "$spark_home")"
  local work jar
  work=$(mktemp -d "$spark_home.XXXXXX")
  for jar in delta-spark_2.13 delta-storage; do
    spark_fetch_jar "io.delta:$jar:$spark_delta_version" "$work/delta"
  done &
  local maven=$!
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" download --quiet --disable-pip-version-check --no-deps --dest "$work" "pyspark==$spark_version"
  tar -xzf "$work"/pyspark-*.tar.gz -C "$work"
  wait $maven
  local source=$work/pyspark-$spark_version
  mv "$work"/delta/*.jar "$source/deps/jars"
  mv "$source/pyspark/sql/connect/proto" "$source/deps/proto"
  chmod +x "$source"/deps/bin/*
  [ -d "$spark_home" ] || mv -T "$source/deps" "$spark_home"
  rm -r "$work"
}

# A pid that another process has taken since does not name this configuration.
spark_running() {
  [ -f "$spark_data/pid" ] && grep -qsaF "$spark_data/spark.properties" "/proc/$(cat "$spark_data/pid")/cmdline"
}

# The time zone and the two settings after it are not Driftline's, so that the tests show a session setting its own.
spark_configure() {
  mkdir -p "$spark_data"
  cat >"$spark_data/spark.properties" <<PROPERTIES
spark.sql.session.timeZone=Asia/Kolkata
spark.sql.ansi.enabled=false
spark.sql.caseSensitive=false
spark.master=local[2]
spark.driver.memory=1500m
spark.driver.host=127.0.0.1
spark.driver.extraJavaOptions=-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m
spark.local.dir=$spark_data/local
spark.ui.enabled=false
spark.log.level=WARN
spark.connect.grpc.binding.address=127.0.0.1
spark.connect.grpc.binding.port=$spark_port
spark.connect.authenticate.token=$spark_token
spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension
spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog
spark.sql.catalog.default_iceberg=org.apache.iceberg.spark.SparkCatalog
spark.sql.catalog.default_iceberg.type=hadoop
spark.sql.catalog.default_iceberg.warehouse=$spark_data/iceberg
spark.sql.catalog.default_iceberg.cache-enabled=false
spark.sql.warehouse.dir=$spark_data/warehouse
spark.sql.shuffle.partitions=2
spark.sql.artifact.isolation.enabled=false
spark.sql.codegen.cache.maxEntries=2000
spark.databricks.delta.snapshotPartitions=1
PROPERTIES
}

spark_start() {
  spark_install
  if ! spark_running; then
    spark_configure
    (
      cd "$spark_data"
      SPARK_HOME=$spark_home SPARK_LOCAL_IP=127.0.0.1 setsid "$spark_home/bin/spark-submit" \
        --properties-file "$spark_data/spark.properties" \
        --class org.apache.spark.sql.connect.service.SparkConnectServer spark-internal >log 2>&1 </dev/null &
      echo $! >pid
    )
  fi
  local deadline=$((SECONDS + 180))
  until (: <"/dev/tcp/127.0.0.1/$spark_port") 2>/dev/null; do
    sleep 0.2
    if ! kill -0 "$(cat "$spark_data/pid")" 2>/dev/null || [ $SECONDS -ge $deadline ]; then
      tail -n 30 "$spark_data/log" >&2
      echo "Spark did not start. Its log is $spark_data/log." >&2
      exit 1
    fi
  done
}

# Without a shutdown, as in a crash.
spark_stop() {
  spark_running || return 0
  kill -9 "$(cat "$spark_data/pid")"
  while spark_running || (: <"/dev/tcp/127.0.0.1/$spark_port") 2>/dev/null; do sleep 0.1; done
  rm "$spark_data/pid"
}

spark_env() {
  [ -d "$spark_home" ] || return 0
  printf 'export TEST_SPARK_URL=%q TEST_SPARK_HOME=%q\n' "sc://127.0.0.1:$spark_port/;token=$spark_token;use_ssl=false" "$spark_home"
}
