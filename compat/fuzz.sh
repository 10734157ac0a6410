#!/bin/sh
# Fuzzes every target in turn. An input that fails is kept under its package's
# testdata/fuzz, where go test runs it from then on.
#
#   compat/fuzz.sh [TIME]      for each target; 45s by default
set -eu
cd "$(dirname "$0")/.."
status=0
for found in $(git grep -oE '^func Fuzz\w+' -- '*_test.go' | sed 's/:func /:/'); do
	echo "== $found"
	go test "./$(dirname "${found%:*}")" -run '^$' -fuzz "^${found#*:}\$" -fuzztime "${1:-45s}" -fuzzminimizetime 20x || status=1
done
exit $status
