#!/usr/bin/env bash
# Builds c_client.c against Headrace (in build/, or $BUILD) and against DALI, and runs both in turn.
# PIPELINES holds passthrough.dali and classify_cpu.dali; DALI is the folder of its libdali.so.
set -euo pipefail
(($# >= 3)) || { echo "usage: $0 DALI PIPELINES PHOTO..." >&2; exit 2; }
dali=$1 pipelines=$2
shift 2
root=$(cd "$(dirname "$0")/.." && pwd)
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT

build() { # name, headers, libraries, flags
  cc -O2 "$root/benchmarks/c_client.c" -o "$out/$1" -I"$2" -I"${CUDA_HOME:-/usr/local/cuda}/include" \
    -L"$3" -Wl,-rpath,"$3" -ldali -ldali_operators "${@:4}"
}
ours=${BUILD:-$root/build}
build headrace "$root/include" "$ours"
build dali "$dali/include" "$dali"
build headrace-legacy "$root/include" "$ours" -DLEGACY
build dali-legacy "$dali/include" "$dali" -DLEGACY
clients=(dali headrace dali-legacy headrace-legacy)

run() {
  printf '  %-16s' "$1"
  "$out/$1" "${@:2}"
}
echo passthrough
for library in "${clients[@]}"; do run $library "$pipelines/passthrough.dali" 20000; done
echo "passthrough, a million rounds"
run headrace "$pipelines/passthrough.dali" 1000000
for photo in "$@"; do
  echo "classify ${photo##*/}"
  for library in "${clients[@]}"; do run $library "$pipelines/classify_cpu.dali" 500 "$photo"; done
done
