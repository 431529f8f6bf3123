# What the tests of cgrec share.
# shellcheck disable=SC2034 # $status is for the tests
load ../support/common

PROGRAMS=$SOURCE/tests/record/programs

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -O2 -g -pthread "$PROGRAMS/workload.c" -o workload
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/workload" .
}

# Ends what a failed test left running.
teardown() {
	touch stop go spawn
	[[ ! -S socket ]] || tmux -S socket kill-server 2>/dev/null || true
	local pid
	for pid in $(jobs -p); do kill -9 "$pid" 2>/dev/null || true; done
}

# finish PID: waits for a background job, and sets $status.
finish() {
	status=0
	wait "$1" || status=$?
}

# summary KEY [CGREPORT_OPTION]...
summary() { cgreport --summary --format json "${@:2}" | jq -r ".$1"; }

# fold_stacks [CGREPORT_OPTION]...: writes the file "folded".
fold_stacks() { cgreport --format folded --no-inline -o folded "$@"; }

# For shares. How much is not sampled depends on the user and the load; cpu_time.bats tests that.
fold_samples() { fold_stacks --ignore 'not sampled' "$@"; }

# folded_weight REGEX
folded_weight() {
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { total += $NF } END { print total + 0 }' folded
}

state_of() { sed 's/.*) \(.\).*/\1/' "/proc/$1/stat"; }

has_ended() { [[ ! -e /proc/$1 || $(state_of "$1") == Z ]]; }

is_stopped() { [[ $(state_of "$1") == [Tt] ]]; }

is_running() { [[ $(state_of "$1") == R ]]; }

# Enough that those of the start-up are few among them.
has_samples() { [[ $(summary samples 2>/dev/null) -ge 50 ]]; }

has_shown() { fold_stacks cg.data 2>/dev/null && (($(folded_weight ';shown;burn') >= 50)); }

terminal() { tmux -S "$PWD/socket" "$@"; }

screen_has() { terminal capture-pane -p | grep -q "$1"; }

# without_perf ERRNO COMMAND...
without_perf() {
	[[ -x deny ]] || cc "$PROGRAMS/deny.c" -o deny
	./deny "$@"
}

# on_other_kernel VARIABLE=VALUE COMMAND...: see other_kernel.c.
on_other_kernel() {
	local library=$BATS_FILE_TMPDIR/other_kernel.so
	[[ -e $library ]] || cc -shared -fPIC "$PROGRAMS/other_kernel.c" -o "$library" -ldl
	env LD_PRELOAD="$library" ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0" "$@"
}
