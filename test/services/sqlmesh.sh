# A test tool, not a server: SQLMesh, which plans small projects. It needs an older DuckDB than dbt's environment has.
sqlmesh_packages=(sqlmesh==0.236.4 duckdb==1.5.6 psycopg2-binary==2.9.13)
sqlmesh_home=${XDG_CACHE_HOME:-$HOME/.cache}/driftline-sqlmesh

sqlmesh_install() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  [ -x "$sqlmesh_home/bin/pip" ] || python3 -m venv "$sqlmesh_home"
  # Most of what it installs is for notebooks, and is never loaded.
  "$sqlmesh_home/bin/pip" install --quiet --no-compile "${sqlmesh_packages[@]}"
}

sqlmesh_start() { :; }

sqlmesh_stop() { :; }

sqlmesh_env() { [ ! -x "$sqlmesh_home/bin/sqlmesh" ] || printf 'export TEST_SQLMESH=%q\n' "$sqlmesh_home/bin/sqlmesh"; }
