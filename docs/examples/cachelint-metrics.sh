#!/bin/sh
# Writes cachelint's gauges where node_exporter's textfile collector finds them. In a crontab:
#   */5 * * * * cachelint-metrics.sh /var/lib/node_exporter https://reader@clickhouse.example.com:8443
# A run that fails leaves the last file in place, and the alert on its age goes off.
set -eu
folder=$1
shift

# The collector must never see half a file.
draft=$(mktemp "$folder/cachelint.XXXXXX")
trap 'rm -f "$draft"' EXIT
cachelint diversity --since 1h --timeout 2m --format prometheus "$@" >"$draft"
chmod a+r "$draft"
mv "$draft" "$folder/cachelint.prom"
