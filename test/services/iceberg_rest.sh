# Iceberg's own REST catalog for tests. Only its suite needs it, so test/support/rest-catalog.ts starts and stops it.
iceberg_rest_version=1.10.0
iceberg_rest_jars=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/iceberg-rest-$iceberg_rest_version

iceberg_rest_install() {
  command -v javac >/dev/null || apt_install default-jdk-headless
  [ ! -d "$iceberg_rest_jars" ] || return 0
  command -v mvn >/dev/null || apt_install maven
  mkdir -p "$(dirname "$iceberg_rest_jars")"
  local work group artifact version classifier
  work=$(mktemp -d "$iceberg_rest_jars.XXXXXX")
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>driftline</groupId><artifactId>test-iceberg-rest</artifactId><version>1</version><dependencies>'
    while read -r group artifact version classifier; do
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>"
      echo "<classifier>$classifier</classifier></dependency>"
    done <<JARS
org.apache.iceberg iceberg-open-api $iceberg_rest_version test-fixtures
org.apache.iceberg iceberg-core $iceberg_rest_version
org.apache.iceberg iceberg-core $iceberg_rest_version tests
org.apache.iceberg iceberg-aws $iceberg_rest_version
org.apache.iceberg iceberg-aws-bundle $iceberg_rest_version
org.apache.hadoop hadoop-client-api 3.4.1
org.apache.hadoop hadoop-client-runtime 3.4.1
org.eclipse.jetty jetty-servlet 11.0.26
org.xerial sqlite-jdbc 3.50.3.0
JARS
    echo '</dependencies></project>'
  } >"$work/pom.xml"
  mvn -B -q -f "$work/pom.xml" org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
    -DoutputDirectory="$work/jars" >&2
  [ -d "$iceberg_rest_jars" ] || mv -T "$work/jars" "$iceberg_rest_jars"
  rm -r "$work"
}

iceberg_rest_start() { :; }
iceberg_rest_stop() { :; }

iceberg_rest_env() {
  [ ! -d "$iceberg_rest_jars" ] || printf 'export TEST_ICEBERG_REST_JARS=%q\n' "$iceberg_rest_jars"
}
