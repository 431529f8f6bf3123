#!/usr/bin/env bats
# Frame pointers that no table confirms: perf's chains, and JIT code that can no longer be read.
load profile

perf_profile() {
	HOME=$PWD perf record -q -N --no-bpf-event -e cpu-clock:u -F 1999 -g -- "$@"
}

@test "a chain through JIT code is never whole, and is cut or shows a gap where it can skip a caller" {
	need_perf
	need_x86_64
	cc -O0 "$PROGRAMS/unreadable.c" -o unreadable
	perf_profile ./unreadable framed
	refold perf.data
	assert_share folded '^unreadable;\[cut\];root;outer;inner;\[gap\];\[JIT\]' 70
	assert_share folded '^unreadable;root;.*\[JIT\]' 0 0
	assert_contains "$(cgreport --stdio perf.data)" 'may skip callers'

	perf_profile ./unreadable frameless
	refold perf.data
	assert_share folded '^unreadable;\[cut\];\[JIT\]' 70
	assert_share folded 'outer;\[JIT\]' 0 0

	cc -O0 -DTHROUGH_POINTER "$PROGRAMS/unreadable.c" -o unreadable
	perf_profile ./unreadable frameless
	refold perf.data
	assert_share folded ';root;outer;\[gap\];\[JIT\]' 70
}

@test "JIT code that gives no rule is followed by its frame pointer only if that skips no caller" {
	need_x86_64
	cc -O0 "$PROGRAMS/unreadable.c" -o unreadable
	profile -- ./unreadable framed-opaque
	assert_share folded '^unreadable;root;outer;inner;\[JIT\]' 70
	profile -- ./unreadable opaque
	assert_share folded '^unreadable;\[cut\];\[JIT\]' 70
	assert_share folded 'outer;\[JIT\]' 0 0
}

@test "so is one through a file that is missing" {
	need_perf
	need_x86_64
	echo 'void spin(void) { for (volatile int i = 0; i < 1000000; i++) {} }' >spin.c
	cc -O2 -shared -fomit-frame-pointer spin.c -o libspin.so
	cat >main.c <<-'END'
		#include <time.h>
		void spin(void);
		void inner(void) { spin(); }
		void outer(void) { inner(); }
		int main(void) { while (clock() < CLOCKS_PER_SEC / 5) outer(); return 0; }
	END
	cc -O0 main.c "$PWD/libspin.so" -o main
	perf_profile ./main
	rm libspin.so
	refold perf.data
	assert_share folded '^main;\[cut\];libspin' 70
	assert_share folded 'outer;libspin' 0 0
}

# stack_of_each FORM SKID: a line for each sample of the stepped program, from its leaf to "work".
stack_of_each() {
	./stepped "$@" | cgreport --symfs / --format script --no-inline - | awk '
		BEGIN { RS = ""; FS = "\n" }
		{
			stack = ""
			for (i = 2; i <= NF && stack !~ /;work$/; i++) {
				split($i, words, /[ \t+]+/)
				stack = stack ";" words[3]
			}
			print stack
		}'
}

@test "a precise sample does not get the callers of a later call of its function" {
	need_x86_64
	cc -O2 -g -w "$SOURCE/tests/import/programs/stepped.c" -o stepped
	stack_of_each dump 0 >truth
	assert_contains "$(<truth)" ';tiny;wide;left;work'
	local form skid
	for form in precise-dump{,-early}{,-unchained} precise-lbr; do
		for skid in 2 19 35 50 80; do
			stack_of_each "$form" $skid | paste truth - | awk '$2 ~ /;work$/' >with_callers
			((skid > 2)) || assert_between "$(wc -l <with_callers)" 250 400
			assert_equal "$form $skid: $(awk '$1 != $2' with_callers)" "$form $skid: "
		done
	done
}

@test "a stored dump passes through JIT code only if no return address lies before its frame record" {
	need_x86_64
	cc -O0 "$PROGRAMS/unreadable.c" -o unreadable
	profile --call-graph dwarf,4096 -- ./unreadable framed
	assert_share folded '^unreadable;root;outer;inner;\[JIT\]' 70
	profile --call-graph dwarf,4096 -- ./unreadable frameless
	assert_share folded '^unreadable;\[cut\];\[JIT\]' 70
	assert_share folded 'outer;\[JIT\]' 0 0
}

@test "on an unknown architecture -g takes the kernel's chain, and says so" {
	readelf --dynamic "$BUILD/cgrec" | grep -q NEEDED || skip "cgrec is static"
	cc -shared -fPIC "$PROGRAMS/other_machine.c" -o other.so
	cc -O0 -fno-omit-frame-pointer "$SOURCE/tests/truth/programs/shapes.c" -o shapes
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
	run -0 env LD_PRELOAD="$PWD/other.so" cgrec -g -F 1999 -- ./shapes 1 200000
	assert_contains "$output" "the kernel's own call chains"
	refold cg.data
	assert_share folded ';main;any;' 3

	run ! env LD_PRELOAD="$PWD/other.so" cgrec --sampler perf --call-graph dwarf -- true
	assert_contains "$output" "of this architecture"
}
