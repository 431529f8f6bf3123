# cgrec --probe, on a program that each test builds for itself. Kernel probes are in tests/guest.
load ../support/common
load count

setup_file() { cc -O2 -g -pthread "$PROGRAMS/calls.c" -o "$BATS_FILE_TMPDIR/calls"; }

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/calls" .
	started=()
}

teardown() {
	local job
	# Only jobs that have not been waited for still own their pids.
	for job in $(jobs -p); do
		[[ " ${started[*]} " != *" $job "* ]] || kill "$job"
	done
}

# hits SPEC REGEX: how many hits of a probe have a matching stack.
hits() {
	cgreport --event "$1" --format folded |
		PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }'
}

# Starts the scene that waits, as $target, and lets `step` take it on.
start_waiting() {
	mkfifo in out
	./calls wait 100 <in >out 3>&- &
	target=$!
	started+=("$target")
	exec 5>in 6<out
	read -r _ <&6
}

step() { echo >&5 && read -r _ <&6; }

# attach OPTION...: returns once cgrec, $recorder, is recording the target.
attach() {
	cgrec -q "$@" -p "$target" 3>&- 5>&- &
	recorder=$!
	started+=("$recorder")
	until [[ -e cg.data ]]; do kill -0 "$recorder" && sleep 0.02; done
}

@test "each hit is a sample with its whole stack, in threads, children and after exec" {
	need_uprobes
	cgrec -q --probe leaf -- ./calls threads 100
	assert_equal "$(hits leaf 'start_thread;repeat;leaf ')" 400
	cgrec -q --probe leaf -- ./calls fork 100
	assert_equal "$(hits leaf '^calls;_start;.*main;scene_fork;repeat;leaf ')" 300
	cgrec -q --probe leaf -- ./calls exec 100
	assert_equal "$(hits leaf 'main;scene_(exec|repeat);repeat;leaf ')" 1100
}

@test "several probes, of lines and returns, work beside time sampling" {
	need_uprobes
	local line
	line=calls.c:$(grep -n '^		leaf();' "$PROGRAMS/calls.c" | head -1 | cut -d: -f1)
	cgrec -q -F 999 --probe repeat@return --probe "$line" --probe "$line" -- ./calls repeat 300
	assert_equal "$(hits repeat@return 'scene_repeat;repeat ')" 1
	assert_equal "$(hits "$line" 'scene_repeat;repeat ')" 300
	run -0 cgreport --stdio
	assert_matches "$output" 'cpu-clock|cycles'
}

@test "only the target's hits count, and its later threads do" {
	need_uprobes
	start_waiting
	attach --probe leaf
	./calls repeat 100
	step
	kill -INT "$recorder"
	wait "$recorder"
	assert_equal "$(hits leaf .)" 400
}

@test "calls of a running process are counted" {
	need_uprobes
	start_waiting
	attach --count-calls=leaf
	step
	kill -INT "$recorder"
	wait "$recorder"
	assert_equal "$(edges)" repeat,leaf,400
}

@test "kill -9 leaves no breakpoint in the program" {
	need_uprobes
	code_sum() {
		local range
		range=$(awk '$2 == "r-xp" && /calls$/ { print $1; exit }' "/proc/$target/maps")
		dd if="/proc/$target/mem" bs=4096 skip=$((16#${range%-*} / 4096)) count=1 status=none |
			cksum
	}
	start_waiting
	local before
	before=$(code_sum)
	attach --probe leaf
	[[ $(code_sum) != "$before" ]]
	kill -9 "$recorder"
	wait "$recorder" || true
	assert_equal "$(code_sum)" "$before"
	step
}

@test "without root, hardware breakpoints stand in" {
	need_breakpoints
	run -0 as_user cgrec --probe leaf -- ./calls threads 10
	assert_contains "$output" 'hardware breakpoints'
	assert_equal "$(hits leaf 'start_thread;repeat;leaf ')" 40
	as_user cgrec -q --probe leaf -x calls -- sh -c './calls fork 10; /bin/true'
	assert_equal "$(hits leaf .)" 30
}

@test "without root, a library's function is probed too" {
	need_breakpoints
	cc -shared -fPIC -DNAME=inside "$PROGRAMS/plugin.c" -o libplugin.so
	echo 'void run(void); int main(void) { run(); run(); }' | cc -xc - -L. -lplugin -Wl,-rpath,"$PWD"
	as_user cgrec -q --probe inside -x libplugin.so -- ./a.out
	assert_equal "$(hits inside 'main;run;inside ')" 2
}

@test "without root and enough breakpoints, it says what is needed" {
	local specs=() name
	for name in leaf fib repeat handler in_handler jump_out jump_out_too scene_{fib,repeat,threads} \
		scene_{fork,exec,bare_exec,longjmp,crash,kill,signals}; do
		specs+=(--probe "$name")
	done
	run -125 as_user cgrec "${specs[@]}" -- ./calls fib
	assert_contains "$output" 'hardware breakpoints for'
	[[ ! -e cg.data ]]
}

@test "mistakes are refused before the command runs" {
	run -125 cgrec --probe laef -- ./calls fib
	assert_contains "$output" leaf
	assert_lacks "$output" 6765
	printf '#!/bin/sh\n' >script
	chmod +x script
	run -125 cgrec --probe leaf -- ./script
	assert_contains "$output" '-x BINARY'
	run -125 cgrec --probe leaf --count-calls -- ./calls fib
	assert_contains "$output" 'two recordings'
	run -125 cgrec --probe leaf -k calls -- ./calls fib
	assert_contains "$output" 'not the build of the running kernel'
}

@test "Thumb code is refused" {
	need arm-linux-gnueabihf-gcc
	arm-linux-gnueabihf-gcc -O2 -mthumb "$PROGRAMS/tail.c" -o thumb
	run -125 cgrec --probe leaf -x thumb -- true
	assert_contains "$output" 'is Thumb code'
}
