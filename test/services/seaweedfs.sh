# An S3 server. Everyone may read the bucket "public"; the key "stranger" may do nothing else.
seaweedfs_version=4.18
seaweedfs_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/driftline/seaweedfs
seaweedfs_home=$data/seaweedfs
seaweedfs_port=$((base + 30))

seaweedfs_install() {
  # The CI recipe keeps its history in a bucket with the AWS CLI.
  aws --version >/dev/null 2>&1 || apt_install awscli
  [ ! -x "$seaweedfs_prefix/bin/weed" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "SeaweedFS is installed with micromamba, which is not on the PATH." >&2
    return 1
  fi
  micromamba create -y -q -p "$seaweedfs_prefix" -c conda-forge "seaweedfs=$seaweedfs_version" >&2
}

seaweedfs_running() {
  [ -f "$seaweedfs_home/pid" ] && grep -qsaF -- "-dir=$seaweedfs_home" "/proc/$(cat "$seaweedfs_home/pid")/cmdline"
}

# Makes the buckets, and writes an object to each: S3 answers before a volume is ready for writing.
seaweedfs_ready() {
  local bucket put=(curl -fs -m 10 -o /dev/null --noproxy '*' -X PUT --aws-sigv4 aws:amz:us-east-1:s3
    -u driftline:test-secret-key -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD')
  for bucket in private public; do
    "${put[@]}" "http://127.0.0.1:$seaweedfs_port/$bucket" || true
    "${put[@]}" -d ready "http://127.0.0.1:$seaweedfs_port/$bucket/ready" || return 1
  done
}

seaweedfs_start() {
  seaweedfs_install
  if ! seaweedfs_running; then
    mkdir -p "$seaweedfs_home"
    cat >"$seaweedfs_home/s3.json" <<JSON
{"identities": [
  {"name": "driftline", "credentials": [{"accessKey": "driftline", "secretKey": "test-secret-key"}],
   "actions": ["Admin", "Read", "List", "Write"]},
  {"name": "stranger", "credentials": [{"accessKey": "stranger", "secretKey": "stranger-secret-key"}],
   "actions": ["Read:public", "List:public"]},
  {"name": "anonymous", "actions": ["Read:public", "List:public"]}
]}
JSON
    setsid "$seaweedfs_prefix/bin/weed" server -dir="$seaweedfs_home" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
      -master.telemetry=false -master.volumeSizeLimitMB=512 -master.raftHashicorp -volume.max=64 -volume.minFreeSpace=0 \
      -s3 -s3.config="$seaweedfs_home/s3.json" -s3.ip.bind=127.0.0.1 -s3.port.iceberg=0 \
      -s3.localSocket="$seaweedfs_home/s3.sock" -filer.localSocket="$seaweedfs_home/filer.sock" \
      -s3.port=$seaweedfs_port -s3.port.grpc=$((base + 31)) -master.port=$((base + 32)) -master.port.grpc=$((base + 33)) \
      -volume.port=$((base + 34)) -volume.port.grpc=$((base + 35)) -filer.port=$((base + 36)) -filer.port.grpc=$((base + 37)) \
      </dev/null >"$seaweedfs_home/log" 2>&1 &
    echo $! >"$seaweedfs_home/pid"
  fi
  local deadline=$((SECONDS + 120))
  until seaweedfs_ready; do
    sleep 0.3
    seaweedfs_running && [ $SECONDS -lt $deadline ] && continue
    echo "SeaweedFS did not start. See $seaweedfs_home/log." >&2
    return 1
  done
}

# Its orderly shutdown takes many seconds.
seaweedfs_stop() {
  if seaweedfs_running; then kill -9 "$(cat "$seaweedfs_home/pid")"; fi
  while seaweedfs_running; do sleep 0.1; done
}

seaweedfs_env() { echo "export TEST_S3_URL=http://127.0.0.1:$seaweedfs_port"; }
