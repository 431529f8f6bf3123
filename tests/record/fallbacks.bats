#!/usr/bin/env bats
# Old kernels, poor PMUs, and the ptrace sampler.
load record

assert_split() {
	fold_stacks
	assert_share folded '^workload;_start;.*;main;run_split;seventy;burn' 55 82
	assert_share folded '^workload;_start;.*;main;run_split;' 92
}

@test "each feature that an old kernel lacks is dropped in turn" {
	for version in 519 504 419 401 316 310 307; do
		run -0 on_other_kernel KERNEL=$version cgrec -- sh -c './workload split 100; exit'
		assert_lacks "$output" ptrace
		assert_split
	done
}

@test "a kernel with no stack dumps gets the ptrace sampler, unless frame pointers will do" {
	run -0 on_other_kernel KERNEL=306 cgrec -- ./workload split 200
	assert_matches "$output" "no stack dumps.*sampling with ptrace"
	assert_split
	run -0 on_other_kernel KERNEL=306 cgrec --call-graph fp -- ./workload split 50
	assert_lacks "$output" ptrace
}

@test "with no perf events at all, ptrace takes over and says so" {
	for errno in 1 38; do
		run -0 without_perf $errno cgrec -- ./workload split 200
		assert_matches "$output" "sampling with ptrace.*no kernel frames"
		assert_split
		assert_between "$(summary samples)" 120 230
	done
	run -0 cgreport --stdio
	assert_contains "$output" ptrace
}

@test "cycles are the default only where the PMU really interrupts" {
	run -0 on_other_kernel PMU=works cgrec -- ./workload split 50
	assert_equal "$(summary event)" cycles
	run -0 on_other_kernel PMU=works cgrec --timer -- ./workload split 50
	assert_equal "$(summary event)" cpu-clock
	for pmu in silent counts; do
		run -0 on_other_kernel PMU=$pmu cgrec -- ./workload split 100
		assert_matches "$output" "with the timer.*counts but gives no samples"
		assert_split
	done
}

@test "ptrace follows threads, forks and execs, as an ordinary user and into dwarf mode" {
	as_user cgrec -q --sampler ptrace --call-graph dwarf -- sh -c './workload family 150; exit'
	fold_stacks
	assert_share folded '^workload;.*;thread_main;in_thread;burn' 30 65
	assert_share folded '^workload;.*;main;run_family;in_child;burn' 30 65
}

@test "ptrace sees a new or replaced library at once, though the memory map is slow to read" {
	for name in first second; do
		cc -O2 -shared -fPIC -DLIBRARY=in_$name "$PROGRAMS/late_library.c" -o $name.so
	done
	cc -O2 "$PROGRAMS/late_library.c" -o late -ldl
	as_user cgrec -q --sampler ptrace -- ./late
	fold_stacks
	assert_share folded ';in_first;for_first;burn' 15
	assert_share folded ';in_second;for_second;burn' 15
	assert_equal "$(folded_weight ';in_first;for_second')" 0
	assert_equal "$(folded_weight '\[(cut|unknown)\].*;burn')" 0
}

@test "under ptrace a signal arrives once, and job control works" {
	cgrec -q --sampler ptrace -- ./workload signals 100 &
	wait_until test -e ready
	local target used
	target=$(<ready)
	kill -STOP "$target"
	sleep 0.2
	wait_until is_stopped "$target"
	used=$(cut -d' ' -f14,15 "/proc/$target/stat")
	sleep 0.2
	assert_equal "$(cut -d' ' -f14,15 "/proc/$target/stat")" "$used"
	kill -CONT "$target"
	kill -TERM "$target"
	finish $!
	assert_equal "$status" 1
}

@test "under ptrace a parent sees its child stop, continue and exit" {
	# shellcheck disable=SC2016 # for the inner shell
	run -0 cgrec -q --sampler ptrace -- bash -c 'set -m
		sh -c "kill -STOP \$\$; exit 5"; echo "stopped $?"
		fg >/dev/null; echo "ended $?"'
	assert_matches "$output" "stopped 147.*ended 5"
}

@test "a stopped process is still stopped after ptrace has let go" {
	./workload until 5 &
	wait_until test -e ready
	kill -STOP $!
	wait_until is_stopped $!
	cgrec -q --sampler ptrace -p $! --duration 0.05
	wait_until is_stopped $!
	assert_matches "$(<"/proc/$!/status")" $'TracerPid:\t0'
	kill -CONT $!
	touch stop
	wait $!
}

@test "ptrace does not make epoll_wait fail" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 can restart it"
	cgrec -q --sampler ptrace -F 5000 -- ./workload epoll 300
}
