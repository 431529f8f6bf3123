# cgrec --probe, through hardware breakpoints. Uprobes and kprobes are in tests/guest.
# shellcheck disable=SC2154 # start_waiting sets $target
load ../support/common
load count

setup_file() { cc -O2 -g -pthread "$PROGRAMS/calls.c" -o "$BATS_FILE_TMPDIR/calls"; }

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/calls" .
}

@test "several probes, of lines and returns, work beside time sampling" {
	need_breakpoints
	local line
	line=calls.c:$(grep -n '^		leaf();' "$PROGRAMS/calls.c" | head -1 | cut -d: -f1)
	record -q -F 999 --probe repeat@return --probe "$line" --probe "$line" -- ./calls repeat 300
	assert_equal "$(hits repeat@return 'scene_repeat;repeat ')" 1
	assert_equal "$(hits "$line" 'scene_repeat;repeat ')" 300
	run -0 cgreport --stdio
	assert_matches "$output" 'cpu-clock|cycles'
	assert_contains "$output" "$line is optimised"
}

@test "calls of a running process are counted, in its later threads too" {
	need_breakpoints
	start_waiting as_user ./calls
	record -q --count-calls=leaf -p "$target" 3>&- 5>&- &
	wait_until test -e cg.data
	step
	finish_waiting
	wait $!
	assert_equal "$(edges)" repeat,leaf,400
}

@test "without root, hardware breakpoints stand in" {
	need_breakpoints
	run -0 record --probe leaf -- ./calls threads 10
	assert_contains "$output" 'hardware breakpoints'
	assert_equal "$(hits leaf 'start_thread;repeat;leaf ')" 40
	record -q --probe leaf -x calls -- sh -c './calls fork 10; /bin/true'
	assert_equal "$(hits leaf .)" 30
}

@test "without root, a library's function is probed too" {
	need_breakpoints
	cc -shared -fPIC -DNAME=inside "$PROGRAMS/plugin.c" -o libplugin.so
	echo 'void run(void); int main(void) { run(); run(); }' | cc -xc - -L. -lplugin -Wl,-rpath,"$PWD"
	record -q --probe inside -x libplugin.so -- ./a.out
	assert_equal "$(hits inside 'main;run;inside ')" 2
}

@test "without root and enough breakpoints, it says what is needed" {
	local specs=() name
	for name in leaf fib repeat handler in_handler jump_out jump_out_too scene_{fib,repeat,threads} \
		scene_{fork,exec,bare_exec,longjmp,crash,kill,signals}; do
		specs+=(--probe "$name")
	done
	run -125 record "${specs[@]}" -- ./calls fib
	assert_contains "$output" 'hardware breakpoints for'
	[[ ! -e cg.data ]]
}

@test "mistakes are refused before the command runs" {
	run -125 record --probe laef -- ./calls fib
	assert_contains "$output" leaf
	assert_lacks "$output" 6765
	printf '#!/bin/sh\n' >script
	chmod +x script
	run -125 record --probe leaf -- ./script
	assert_contains "$output" '-x BINARY'
	run -125 record --probe leaf --count-calls -- ./calls fib
	assert_contains "$output" 'two recordings'
	run -125 record --probe leaf -k calls -- ./calls fib
	assert_contains "$output" 'not the build of the running kernel'
}

@test "Thumb code is refused" {
	need arm-linux-gnueabihf-gcc
	arm-linux-gnueabihf-gcc -O2 -mthumb "$PROGRAMS/tail.c" -o thumb
	run -125 record --probe leaf -x thumb -- true
	assert_contains "$output" 'is Thumb code'
}
