#!/bin/sh
# Builds v0.1.0 from the repository's history, and runs its programs beside this tree's.
#
#   compat/check-upgrade.sh [ARGUMENTS FOR GO TEST...]
#
# It needs redis-server, and the Python kit's dependencies.
set -eu
cd "$(dirname "$0")/.."
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git archive 0365110 | tar -x -C "$release"
go build -C "$release" -o bin/ ./cmd/foray ./examples/factcheck
CI=true go test ./e2e -count 1 -run '^TestUpgrade' -release "$release" "$@"
