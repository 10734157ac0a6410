#!/bin/sh
# Prints the Secrets of the bundled and keda overlays, with random passwords:
#   deploy/k8s/secrets.sh | kubectl create -n foray -f -
set -eu

secret() {
  printf -- '---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\nstringData:\n' "$1"
  prefix=$2
  shift 2
  for key; do
    random=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
    [ ${#random} = 48 ]
    printf '  %s: "%s"\n' "$key" "$prefix$random"
  done
}

secret foray-nats '' route orchestrator search summarize report
secret foray-redis '' password
secret foray-api admin:admin: tokens
