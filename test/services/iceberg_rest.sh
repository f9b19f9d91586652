# Iceberg's own REST catalog for tests. Only its suite needs it, so test/support/rest-catalog.ts starts and stops it.
iceberg_rest_version=1.10.0
iceberg_rest_jars=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/iceberg-rest-$iceberg_rest_version

iceberg_rest_install() {
  command -v javac >/dev/null || apt_install default-jdk-headless
  maven_install "$iceberg_rest_jars" \
    "org.apache.iceberg:iceberg-open-api:$iceberg_rest_version:test-fixtures" \
    "org.apache.iceberg:iceberg-core:$iceberg_rest_version"{,:tests} \
    org.apache.iceberg:iceberg-{aws,aws-bundle}:"$iceberg_rest_version" \
    org.apache.hadoop:hadoop-client-{api,runtime}:3.4.1 \
    org.eclipse.jetty:jetty-servlet:11.0.26 \
    org.xerial:sqlite-jdbc:3.50.3.0
}

iceberg_rest_start() { :; }
iceberg_rest_stop() { :; }

iceberg_rest_env() {
  [ ! -d "$iceberg_rest_jars" ] || printf 'export TEST_ICEBERG_REST_JARS=%q\n' "$iceberg_rest_jars"
}
