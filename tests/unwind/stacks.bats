#!/usr/bin/env bats
# Each kind of stack, in real processes whose true callers are known.
load profile

setup_file() {
	export KINDS=$BATS_FILE_TMPDIR/kinds
	cc -O2 -g -pthread "$PROGRAMS/kinds.c" -o "$KINDS"
}

@test "stack pages that were never touched do not cut the stack" {
	profile -- "$KINDS" untouched
	assert_callers leaf '_start;.*;main;untouched;inner'
	profile --call-graph dwarf -- "$KINDS" untouched
	assert_callers leaf '_start;.*;main;untouched;inner'
}

@test "a realigned frame with alloca" {
	profile -- "$KINDS" realigned
	assert_callers leaf '_start;.*;main;realigned;inner'
}

# assert_held LEAF CALLERS: holding starts within 50 ms of the 1,200 that the work takes. Without
# real-time priority, the scheduler also refuses a few holds.
assert_held() { assert_callers "$1" "$2" $((EUID == 0 ? 90 : 75)); }

@test "a frame larger than any dump is read from the held thread" {
	profile -- "$KINDS" huge
	assert_held leaf '_start;.*;main;huge;inner'
	assert_equal "$(stack_count stitched)" 0
}

@test "an ordinary user holds it too, while other sessions compete for its CPU" {
	local cpu
	cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
	setsid taskset -c "$cpu" sh -c "while [ ! -e over ] && kill -0 $$; do :; done" 3>&- &
	as_user cgrec -q -F 999 -- taskset -c "$cpu" "$KINDS" huge || true
	touch over
	wait $!
	refold
	assert_callers leaf '_start;.*;main;huge;inner' 75
}

@test "so is one that takes turns with another call, and it keeps its own call site" {
	profile -- "$KINDS" siblings
	assert_held leaf_left '_start;.*;main;siblings;roomy'
	# From the other call site, the report would restore leaf_right as a tail caller.
	cgreport --format=folded >folded
	assert_share folded 'leaf_right;roomy' 0 0

	profile -- "$KINDS" detours
	cgreport --format=folded >folded
	assert_share folded ';roomy;leaf_right' 30
	assert_share folded 'detours;roomy;leaf_right|hop;roomy;leaf_left' 0 0
}

@test "a stack that grows far beyond the dump is followed" {
	# A sanitized cgrec walks thousands of frames too slowly to free the copies in time.
	need_no_sanitizers
	profile -F 999 -- "$KINDS" growing
	assert_held leaf '_start;.*;main;growing;.*sink_fast'
}

@test "a recursion that goes thousands deep once is whole, with every frame" {
	need_no_sanitizers
	profile -F 999 -- "$KINDS" deep
	assert_held leaf '_start;.*;main;deep;(descend;)*descend'
	assert_equal "$(grep ';main;.*;leaf ' under | awk -F ';descend' '{ print NF - 1 }' | sort -u)" 3001
}

@test "so is one that goes deep again and again, on the stacks of several threads" {
	need_no_sanitizers
	profile -F 999 -- "$KINDS" deep_again
	assert_held leaf '_start;.*;main;deep_again;(descend;)*descend'
	profile -F 999 -- "$KINDS" deep_threads
	assert_held leaf "$WHOLE.*;deep_worker;huge;inner"
}

@test "after a brief visit beyond the dump, threads are soon held no more" {
	local seen
	seen=$(cgrec -q -F 999 -- "$KINDS" deep_briefly)
	assert_equal "$seen" "held, then left alone"
}

@test "callers that leave the same stack top never get each other's samples" {
	for runner in env as_user; do
		for kind in rivals flickers; do
			rm -f cg.data
			$runner cgrec -q -F 1999 -- "$KINDS" $kind
			refold
			assert_share folded ';leaf_(left|right)' 40
			assert_equal "$(grep -cE ';left[^;]*;.*;leaf_right|;right[^;]*;.*;leaf_left' folded)" 0
			# A sanitized cgrec frees the copies late, and so has few.
			has_sanitizers || assert_share folded ';main;.*;left[^;]*;.*;leaf_left' 20
			assert_between "$(grep -c ';main;.*;leaf_' folded)" 1 1000
		done
	done
}

@test "stored dumps of a deep stack are cut, with a remedy" {
	profile --call-graph dwarf -- "$KINDS" huge
	assert_callers leaf '\[cut\];huge;inner' 100
	assert_matches "$(cgreport --stdio)" "deeper than its dump.*-g"
}

@test "a stack beyond the depth limit is cut, not refused" {
	profile -- "$KINDS" too_deep
	assert_callers leaf '\[cut\];.*descend'
}

@test "the kernel's chain carries a walk past the dump" {
	cc -O2 -pthread -fno-omit-frame-pointer "$PROGRAMS/kinds.c" -o kinds
	cgrec -q -F 1999 --call-graph dwarf -- ./kinds huge
	refold
	assert_callers leaf ';main;huge;inner'
}

@test "a signal handler keeps the callers that it interrupted" {
	profile -- "$KINDS" interrupted
	assert_callers leaf '_start;.*;main;interrupted;.*;handler;inner'
}

@test "so does one on an alternate stack" {
	profile -- "$KINDS" alternate
	assert_held leaf '_start;.*;main;alternate;.*;handler;inner'
}

@test "a fiber whose table leads to another stack reaches its callers, there and back" {
	need_x86_64
	cc -O2 "$PROGRAMS/fibers.c" -o fibers
	profile -F 999 -- ./fibers
	assert_held managed '_start;.*;main;call_on;fiber'
	assert_held native '_start;.*;main;call_on;fiber;call_on'
}

@test "a coroutine's stack is whole, and starts at its own root" {
	profile -- "$KINDS" coroutine
	assert_callers leaf '^kinds;[^;[]+;plain;inner'
}

@test "longjmp, and a call that never returns" {
	profile -- "$KINDS" jumps
	assert_callers leaf '_start;.*;main;jumps;leave;inner'
}

@test "the cold part of a function" {
	profile -- "$KINDS" split
	assert_callers leaf '_start;.*;main;split[^;]*;rare;inner'
}

@test "the vDSO and the PLT" {
	profile -- "$KINDS" clocks
	assert_share folded '_start;.*;main;clocks;[^;]*clock_gettime[^;]*;' 50
	assert_share folded "$WHOLE" 95
}

@test "exceptions" {
	need c++
	c++ -O2 "$PROGRAMS/throws.cpp" -o throws
	profile -- ./throws
	assert_callers _Unwind_RaiseException ';main;catcher[^;]*;thrower[^;]*;.*__cxa_throw' 95
	assert_share folded "$WHOLE" 95
}

@test "a main thread that exits first" {
	profile -- "$KINDS" orphan
	assert_callers leaf "$WHOLE.*;worker;inner"
}

@test "hundreds of short threads, and of forks with no exec" {
	profile -F 999 -- "$KINDS" threads
	assert_callers leaf "$WHOLE.*;worker;inner"
	profile -F 999 -- "$KINDS" forks
	assert_callers leaf '_start;.*;main;forks;inner'
}

@test "execs, and the dynamic loader" {
	# shellcheck disable=SC2016 # for the inner shell
	profile -- sh -c 'for i in $(seq 150); do "$0"; done; exec "$0" plain' "$KINDS"
	assert_callers leaf '^kinds;_start;.*;main;plain;inner'
	assert_share folded '\[cut\]' 0 4
}

@test "fp mode is right on a frame-pointer build, and shows no garbage on another" {
	cc -O2 -pthread -fno-omit-frame-pointer "$PROGRAMS/kinds.c" -o kinds
	profile --call-graph fp -- ./kinds wide
	assert_callers leaf ';main;wide;inner'
	profile --call-graph fp -- "$KINDS" wide
	assert_callers leaf '^kinds;\[cut\];wide;inner'
}

@test "no call graph gives the leaf alone" {
	profile --call-graph none -- "$KINDS" plain
	assert_callers leaf '^kinds'
}

@test "a call into another segment is not taken for a tail call" {
	cat >far.c <<-'END'
		__attribute__((noinline, section("far"))) void spin(void)
		{
			for (volatile long i = 0; i < 300000000; i++) {}
		}
		int main(void) { spin(); return 0; }
	END
	cc -O1 far.c -Wl,--section-start=far=0x800000 -o far
	profile -- ./far
	cgreport --format=folded >folded
	assert_callers spin ';main' 100
	assert_share folded 'spin;spin' 0 0
}

@test "a tail caller is put back where the call names it, and nowhere else" {
	cc -O2 "$PROGRAMS/tail_calls.c" -o tail_calls
	profile -- ./tail_calls
	assert_callers after_direct ';main'
	cp folded physical
	cgreport --format=folded >folded
	assert_callers after_direct ';main;direct' 100
	assert_callers after_pointer ';main;by_pointer' 100
	assert_callers after_chain ';main;first' 100
	assert_callers after_unknown ';main' 100
	assert_share folded ';main;descend;(hop;descend;)*hop;descend(;|$)' 30
	assert_share folded 'descend;descend|hop;hop' 0 0

	cgreport --pack -o packed.data
	assert_equal "$(cgreport --format=folded packed.data)" "$(<folded)"
	assert_equal "$(cgreport --format=folded --no-inline packed.data)" "$(<physical)"
}
