# A test tool, not a server: dbt, which builds small projects and writes the artefacts that `check` reads.
dbt_packages=(dbt-core==1.11.17 dbt-duckdb==1.10.1 dbt-postgres==1.11.0)
dbt_home=${XDG_CACHE_HOME:-$HOME/.cache}/driftline-dbt

dbt_install() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  [ -x "$dbt_home/bin/pip" ] || python3 -m venv "$dbt_home"
  "$dbt_home/bin/pip" install --quiet "${dbt_packages[@]}"
}

dbt_start() { :; }

dbt_stop() { :; }

dbt_env() { [ ! -x "$dbt_home/bin/dbt" ] || printf 'export TEST_DBT=%q\n' "$dbt_home/bin/dbt"; }
