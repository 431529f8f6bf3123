#!/bin/bash
# usage: with_debuginfod.sh FOLDER BUILD-ID COMMAND...
# Runs the command once debuginfod serves that build. Needs a network namespace of its own.
set -eu
folder=$1 build_id=$2
shift 2
ip link set lo up
debuginfod -d :memory: -p 8002 -F "$folder" >debuginfod.log 2>&1 3>&- &
server=$!
trap 'kill $server' EXIT
export DEBUGINFOD_URLS=http://127.0.0.1:8002

# The client remembers a miss, so each probe has a new cache.
is_served() { DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) debuginfod-find "$1" "$build_id" &>/dev/null; }

until is_served debuginfo && is_served executable; do
	kill -0 $server
	sleep 0.2
done
"$@"
