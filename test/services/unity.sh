# Unity Catalog's open-source server. Only its own suite needs it, so test/support/unity.ts starts and stops it.
unity_version=0.8.0
unity_jars=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/unity-$unity_version

unity_install() {
  command -v javac >/dev/null || apt_install default-jdk-headless
  [ ! -d "$unity_jars" ] || return 0
  command -v mvn >/dev/null || apt_install maven
  mkdir -p "$(dirname "$unity_jars")"
  local work
  work=$(mktemp -d "$unity_jars.XXXXXX")
  cat >"$work/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>driftline</groupId><artifactId>test-unity</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>io.unitycatalog</groupId><artifactId>unitycatalog-server</artifactId><version>$unity_version</version></dependency>
  </dependencies>
</project>
POM
  mvn -B -q -f "$work/pom.xml" org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
    -DoutputDirectory="$work/jars" >&2
  [ -d "$unity_jars" ] || mv -T "$work/jars" "$unity_jars"
  rm -r "$work"
}

unity_start() { :; }
unity_stop() { :; }

unity_env() {
  [ ! -d "$unity_jars" ] || printf 'export TEST_UNITY_JARS=%q\n' "$unity_jars"
}
