# Test tools, not a server: pyiceberg, which writes Iceberg tables and says what they hold, and py4j, which drives Spark.
pyiceberg_packages=('pyiceberg[sql-sqlite,pyiceberg-core,snappy]==0.12.0' pyarrow==25.0.0 py4j==0.10.9.9)
pyiceberg_home=${XDG_CACHE_HOME:-$HOME/.cache}/driftline-pyiceberg
pyiceberg_python=$pyiceberg_home/bin/python

pyiceberg_install() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  [ -x "$pyiceberg_home/bin/pip" ] || python3 -m venv "$pyiceberg_home"
  "$pyiceberg_home/bin/pip" install --quiet "${pyiceberg_packages[@]}"
}

pyiceberg_start() { :; }

pyiceberg_stop() { :; }

pyiceberg_env() { [ ! -x "$pyiceberg_python" ] || printf 'export TEST_PYICEBERG_PYTHON=%q\n' "$pyiceberg_python"; }
