# What the tests of cgrec's output share.
# shellcheck source=tests/support/common.bash
source "${BASH_SOURCE[0]%/*}/../support/common.bash"
# shellcheck source=tests/output/samples.bash
source "${BASH_SOURCE[0]%/*}/samples.bash"

setup_file() { cc -O2 "$BATS_TEST_DIRNAME/programs/worker.c" -o "$BATS_FILE_TMPDIR/worker"; }

setup() {
	common_setup
	need jq
	cp "$BATS_FILE_TMPDIR/worker" .
}

# Any worker that is left ends when it sees this.
teardown() { touch "$BATS_TEST_TMPDIR/stop" && sleep 0.05; }
