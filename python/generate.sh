#!/usr/bin/env bash
# Writes the protobuf code that a worker needs. With --check, fails if it is out of date.
# The code needs a protobuf runtime at least as new as this protoc: see pyproject.toml.
set -euo pipefail
cd "$(dirname "$0")"
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
protoc -I ../proto --python_out="$out" --pyi_out="$out" foray/v1/{brief,discovery,finding,study,task,wait}.proto
for file in "$out"/foray/v1/*; do
  kept="src/foray_worker/v1/$(basename "$file")"
  sed -e 's/^from foray\.v1 /from foray_worker.v1 /' -e "s/'foray\.v1\.\([a-z]*_pb2\)'/'foray_worker.v1.\1'/" "$file" >"$out/moved"
  if [ "${1-}" != --check ]; then
    cp "$out/moved" "$kept"
  elif ! cmp -s "$out/moved" "$kept"; then
    echo "python/$kept is out of date: run make generate" >&2
    exit 1
  fi
done
