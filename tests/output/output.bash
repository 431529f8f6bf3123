# What the tests of cgrec's output share.
# shellcheck source=tests/support/common.bash
source "${BASH_SOURCE[0]%/*}/../support/common.bash"

setup_file() { cc -O2 "$BATS_TEST_DIRNAME/programs/worker.c" -o "$BATS_FILE_TMPDIR/worker"; }

setup() {
	common_setup
	need jq
	cp "$BATS_FILE_TMPDIR/worker" .
}

# Any worker that is left ends when it sees this.
teardown() { touch "$BATS_TEST_TMPDIR/stop" && sleep 0.05; }

samples_in() { cgreport --summary --format json "$@" 2>/dev/null | jq .samples; }

# holds_samples LEAST FILE...
holds_samples() {
	local count
	count=$(samples_in "${@:2}")
	((${count:-0} >= $1))
}

# samples_said TEXT: the count in cgrec's last line.
samples_said() { grep -oE '[0-9,]+ samples' <<<"$1" | tail -n 1 | tr -dc 0-9; }
