#!/usr/bin/env bash
# Usage: setup.sh PART. Installs one thing that the benchmark needs, unless it is
# there, and prints the folder of its programs. The benchmark calls this itself.
set -euo pipefail
cd "$(dirname "$0")"

cache="${XDG_CACHE_HOME:-$HOME/.cache}/foray-bench"
# Postgres will not run as root, and no other user can read root's home.
[ "$(id -u)" != 0 ] || cache=/var/cache/foray-bench
dir="${FORAY_BENCH_CACHE:-$cache}/${1:?name a part: nats, redis, postgres, temporal, langgraph-js or langgraph-py}"

# once INSTALLER PIN... runs the installer, unless it has succeeded with these pins.
once() {
  if [ "$(cat "$dir/installed" 2>/dev/null)" != "$*" ]; then
    rm -rf "$dir"
    "$@" >&2
    echo "$*" >"$dir/installed"
  fi
}
from_conda() { micromamba create -y -q -p "$dir" -c conda-forge "$@"; }
from_npm() { npm install --silent --no-audit --no-fund --no-package-lock --save-exact --prefix "$dir" "$@"; }
from_pypi() { python3 -m venv "$dir" && "$dir/bin/pip" install -q --disable-pip-version-check "$@"; }

case $1 in
nats) go build -C .. -o "$dir/bin/nats-server" github.com/nats-io/nats-server/v2 ;;
redis)
  found=$(command -v redis-server) && exec dirname "$found"
  once from_conda redis-server=8.8.0
  ;;
postgres) once from_conda postgresql=18.6 ;;
temporal) once from_conda temporalio-cli=1.7.0 ;;
langgraph-js)
  once from_npm @langchain/langgraph@1.7.5 @langchain/langgraph-checkpoint-postgres@1.1.0 @langchain/core@1.5.1 pg@8.23.1
  # Node looks for packages beside the script.
  install -D langgraph/driver.mjs "$dir/bin/driver.mjs"
  ;;
langgraph-py)
  once from_pypi langgraph==1.3.6 langgraph-checkpoint-postgres==3.2.0 'psycopg[binary]==3.3.11' psycopg-pool==3.3.4 uvloop==0.24.0
  ;;
*)
  echo "setup.sh: there is no part $1" >&2
  exit 2
  ;;
esac
echo "$dir/bin"
