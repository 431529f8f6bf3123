#!/usr/bin/env bats
# Counting and sampling with QEMU's ARM PMU, whose cycles follow the clock and which has seven counters.
# guests: arm64
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest

setup_file() {
	guest_prepare
	guest_cc -O2 "$SOURCE/bench/workloads/qsort.c" -o qsort
	guest_boot --pmu on --cpus 1 <<-'END'
		# Emulated interrupts are so slow that the kernel would lower its limit on the rate.
		sysctl -qw kernel.perf_cpu_time_max_percent=0
		pmu=$(basename /sys/bus/event_source/devices/armv8*)
		step list cgprof list pmu
		step default cgprof stat ./qsort 1
		step spellings cgprof stat -x, -e "{cycles,r11,$pmu/event=0x11/,$pmu/cpu_cycles/}" ./qsort 1
		step cpus cgprof stat -x, -a -A -e cpu-clock,cycles sleep 1
		step shared cgprof stat -x, -e "task-clock$(printf ',r11%.0s' $(seq 14))" ./qsort 2
		step unscaled cgprof stat -x, --no-scale -e "task-clock$(printf ',r11%.0s' $(seq 14))" ./qsort 2
		step group cgprof record -o group.data -c 5000000 -e "{cycles,$pmu/event=0x11,name=again/}" ./qsort 4
	END
}

# ratios: of each count in $stderr to the first, with the percentage of the time for which it ran.
ratios() { awk -F, 'NR == 1 { first = $2 == "msec" ? $1 * 1e6 : $1; next } { print $1 / first, $5 }' <<<"$stderr"; }

@test "the PMU's events are listed, and one that it lacks is not passed off as 0" {
	guest_result list
	assert_matches "$output" 'armv8[a-z0-9_]*/cpu_cycles/'
	guest_result default
	assert_matches "$stderr" '[0-9] +cycles +# +[0-9.]+ GHz'
	assert_matches "$stderr" '<not (supported|counted)> +branch-misses'
}

@test "-A gives each CPU its lines" {
	guest_result cpus
	assert_matches "$stderr" $'^CPU0,[0-9.]+,msec,cpu-clock,.*\nCPU0,[0-9]+,,cycles,.*GHz$'
}

@test "a generic name, a raw number, terms and a sysfs name count the same" {
	local ratio ran
	guest_result spellings
	assert_equal "$(ratios | wc -l)" 3
	while read -r ratio ran; do
		assert_between "$ratio" 0.98 1.02
		assert_equal "$ran" 100.00
	done < <(ratios)
}

@test "events that share the counters are scaled up to a cycle a nanosecond, unless --no-scale is given" {
	local ratio ran
	guest_result shared
	assert_equal "$(ratios | wc -l)" 14
	while read -r ratio ran; do
		assert_between "$ratio" 0.9 1.1
		assert_between "$ran" 30 70
	done < <(ratios)
	guest_result unscaled
	while read -r ratio ran; do assert_between "$ratio" 0.3 0.7; done < <(ratios)
}

@test "a sampled group gives each function the ratio of its events" {
	guest_result group
	run -0 cgreport --group -s dso --symfs "$(guest_sysroot)" "$GUEST/group.data"
	assert_contains "$output" again
	assert_between "$(awk '/libc.so.6$/ { print $(NF - 1) }' <<<"$output")" 0.8 1.25
}
