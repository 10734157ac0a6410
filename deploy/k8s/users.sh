#!/bin/sh
# Prints the bundled overlay's nats-users.conf, with a user for each kind of your own:
#   deploy/k8s/users.sh factcheck crm > deploy/k8s/mine/nats-users.conf
# The password of the kind fact-check is the NATS server's variable FACT_CHECK_PASSWORD.
set -eu
users=$(dirname "$0")/overlays/bundled/nats-users.conf

for kind; do
  if ! expr " $kind" : ' [a-z][a-z0-9-]\{0,39\}$' >/dev/null; then
    echo "users.sh: a kind has up to 40 lower-case letters, digits and dashes" >&2
    exit 2
  fi
  case $kind in orchestrator | plan | check | deliver | search | summarize | report)
    echo "users.sh: $kind is built in, and needs no further user" >&2
    exit 2
    ;;
  route)
    echo "users.sh: a kind named route would get ROUTE_PASSWORD, with which servers join the cluster" >&2
    exit 2
    ;;
  esac
done

sed '/^  \]$/,$d' "$users"
for kind; do
  variable=$(echo "$kind" | tr a-z- A-Z_)
  sed -n '/{ user: search,/,/^    } }$/p' "$users" | sed "s/search/$kind/g; s/SEARCH/$variable/"
done
printf '  ]\n}\n'
