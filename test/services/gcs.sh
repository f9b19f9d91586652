# Google Cloud Storage: fake-gcs-server, in memory. It checks no credentials, so a gate of ours stands before it.
gcs_version=1.56.1
gcs_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/fake-gcs-server-$gcs_version
gcs_home=$data/gcs
gcs_port=$((base + 41))
gcs_inner_port=$((base + 42))

gcs_install() {
  [ ! -x "$gcs_prefix/fake-gcs-server" ] || return 0
  local go=go
  if ! command -v go >/dev/null; then
    micromamba create -y -q -p "$gcs_prefix/go" -c conda-forge go-nocgo >&2
    go=$gcs_prefix/go/bin/go
  fi
  # Neither Debian nor conda-forge has it. It compiles sooner without optimisation and debug data.
  GOBIN=$gcs_prefix CGO_ENABLED=0 GOGC=400 "$go" install -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' \
    "github.com/fsouza/fake-gcs-server@v$gcs_version" >&2
}

# Whether the process in the file $1 is the one that was given the port $2.
gcs_running() {
  [ -f "$gcs_home/$1" ] && grep -qsaF -- "$2" "/proc/$(cat "$gcs_home/$1")/cmdline"
}

gcs_start() {
  gcs_install
  mkdir -p "$gcs_home"/buckets/{private,public}
  if ! gcs_running pid $gcs_inner_port; then
    setsid "$gcs_prefix/fake-gcs-server" -scheme http -host 127.0.0.1 -port $gcs_inner_port -backend memory \
      -data "$gcs_home/buckets" -log-level error </dev/null >>"$gcs_home/log" 2>&1 &
    echo $! >"$gcs_home/pid"
  fi
  if ! gcs_running gate-pid $gcs_port; then
    setsid node "$here/gcs-gate.js" $gcs_port $gcs_inner_port </dev/null >>"$gcs_home/log" 2>&1 &
    echo $! >"$gcs_home/gate-pid"
  fi
  local deadline=$((SECONDS + 120))
  until curl -fs -m 10 -o /dev/null --noproxy '*' "http://127.0.0.1:$gcs_port/storage/v1/b/public/o"; do
    sleep 0.2
    gcs_running pid $gcs_inner_port && [ $SECONDS -lt $deadline ] && continue
    echo "fake-gcs-server did not start. See $gcs_home/log." >&2
    return 1
  done
}

gcs_stop() {
  if gcs_running pid $gcs_inner_port; then kill -9 "$(cat "$gcs_home/pid")"; fi
  if gcs_running gate-pid $gcs_port; then kill -9 "$(cat "$gcs_home/gate-pid")"; fi
  while gcs_running pid $gcs_inner_port || gcs_running gate-pid $gcs_port; do sleep 0.1; done
}

gcs_env() { echo "export TEST_GCS_URL=http://127.0.0.1:$gcs_port"; }
