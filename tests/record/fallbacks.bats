#!/usr/bin/env bats
# Old kernels, poor PMUs, and no perf events at all.
load record

assert_split() {
	fold_samples
	assert_share folded '^workload;_start;.*;main;run_split;seventy;burn' 55 82
	assert_share folded '^workload;_start;.*;main;run_split;' 92
}

@test "each feature that an old kernel lacks is dropped in turn" {
	for version in 519 504 419 401 316 310 307; do
		run -0 on_other_kernel KERNEL=$version cgrec -- sh -c './workload split 100; exit'
		assert_lacks "$output" preload
		assert_split
	done
}

@test "a kernel with no stack dumps gets the preload sampler, unless frame pointers will do" {
	run -0 on_other_kernel KERNEL=306 cgrec -- ./workload split 500
	assert_matches "$output" "no stack dumps.*sampling with a preloaded library"
	assert_split
	run -0 on_other_kernel KERNEL=306 cgrec --call-graph fp -- ./workload split 50
	assert_lacks "$output" preload
}

@test "with no perf events at all, the preload sampler takes over and says so" {
	for errno in 1 38; do
		run -0 without_perf $errno cgrec -- ./workload split 500
		assert_matches "$output" "sampling with a preloaded library.*no time in the kernel"
		assert_split
		# The kernel ticks 100 to 1000 times a second.
		assert_between "$(summary samples)" 30 560
	done
	run -0 cgreport --stdio
	assert_contains "$output" preload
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
