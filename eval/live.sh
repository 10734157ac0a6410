#!/bin/sh
# Serve SmolLM2-360M-Instruct on loopback and run the live test against it, or a
# given command, with the server in LIVE_BASE_URL and the model in LIVE_MODEL.
# The first run needs python3 and micromamba, and puts about 2 GB in .cache/live.
#
#   [LIVE_SERVER=ollama|llama.cpp] [LIVE_THREADS=2] eval/live.sh [COMMAND...]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
cache=$root/.cache/live
server=${LIVE_SERVER:-ollama}
threads=${LIVE_THREADS:-2}
weights=$cache/smollm2-360m-q8.gguf
log=$cache/server.log
export LIVE_MODEL=smollm2

fail() {
	echo "$0: $1" >&2
	exit 1
}

case $server in
ollama) package='ollama=0.24.0=cpu*' program=$cache/ollama/bin/ollama ;;
llama.cpp) package='llama.cpp=9222=cpu*' program=$cache/llama.cpp/bin/llama-server ;;
*) fail "LIVE_SERVER is ollama or llama.cpp, not $server" ;;
esac
for needed in python3 curl; do
	command -v "$needed" >/dev/null || fail "$needed is missing (install it)"
done
mkdir -p "$cache"

if [ ! -x "$program" ]; then
	command -v micromamba >/dev/null || fail "micromamba is missing (install it, to get $server from conda-forge)"
	micromamba create --quiet --yes --prefix "$cache/$server" --override-channels --channel conda-forge "$package"
fi
if [ ! -f "$weights" ]; then
	python3 -m venv "$cache/venv"
	"$cache/venv/bin/pip" install --quiet gguf==0.19.0 safetensors==0.8.0 huggingface_hub==2.8.0
	HF_HUB_CACHE=$cache/hub "$cache/venv/bin/python" "$root/eval/to_gguf.py" HuggingFaceTB/SmolLM2-360M-Instruct "$weights"
	rm -rf "$cache/hub"
fi

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
export LIVE_BASE_URL="http://127.0.0.1:$port/v1" OLLAMA_HOST="127.0.0.1:$port"

# Flash attention is off because it is slower on a CPU.
if [ "$server" = ollama ]; then
	HOME=$cache OLLAMA_MODELS=$cache/models OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=8192 OLLAMA_FLASH_ATTENTION=0 \
		nice -n 5 "$program" serve >"$log" 2>&1 &
else
	nice -n 5 "$program" --model "$weights" --alias "$LIVE_MODEL" --host 127.0.0.1 --port "$port" \
		--ctx-size 8192 --parallel 1 --threads "$threads" --flash-attn off >"$log" 2>&1 &
fi
pid=$!
trap 'kill "$pid" 2>/dev/null && wait "$pid" || true' EXIT
trap 'exit 130' INT TERM

tries=0
until curl --silent --fail --noproxy '*' --output /dev/null "$LIVE_BASE_URL/models"; do
	tries=$((tries + 1))
	if ! kill -0 "$pid" 2>/dev/null || [ "$tries" -gt 120 ]; then
		fail "$server did not start (see $log)"
	fi
	sleep 1
done
if [ "$server" = ollama ]; then
	printf 'FROM ./%s\nPARAMETER num_thread %s\n' "${weights##*/}" "$threads" >"$cache/Modelfile"
	HOME=$cache "$program" create "$LIVE_MODEL" --file "$cache/Modelfile" >"$cache/create.log" 2>&1 ||
		fail "ollama did not take the model (see $cache/create.log)"
fi

[ $# -gt 0 ] || set -- go -C "$root" test ./internal/eval -tags live -run '^TestLive$' -count 1 -timeout 40m -v
"$@"
