# Unity Catalog's open-source server. Only its own suite needs it, so test/support/unity.ts starts and stops it.
unity_version=0.8.0
unity_jars=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/unity-$unity_version

unity_install() {
  command -v javac >/dev/null || apt_install default-jdk-headless
  maven_install "$unity_jars" "io.unitycatalog:unitycatalog-server:$unity_version"
}

unity_start() { :; }
unity_stop() { :; }

unity_env() {
  [ ! -d "$unity_jars" ] || printf 'export TEST_UNITY_JARS=%q\n' "$unity_jars"
}
