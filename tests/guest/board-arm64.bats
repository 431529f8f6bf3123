#!/usr/bin/env bats
# An arm64 CPU with a PMU and pointer authentication, running 64-bit and 32-bit programs together.
# guests: arm64
load guest

GUEST_PACKAGES=(-p libc6:armhf -p libgcc-s1:armhf)

setup_file() {
	local qsort=$SOURCE/bench/workloads/qsort.c
	guest_prepare
	guest_cc -O2 -mbranch-protection=standard "$qsort" -o signed
	guest_cc -O2 -mbranch-protection=standard -fno-asynchronous-unwind-tables -fno-unwind-tables \
		"$qsort" -o bare
	arm-linux-gnueabihf-gcc -O2 "$qsort" -o thumb
	arm-linux-gnueabihf-gcc -O2 "$SOURCE/tests/arm/programs/kinds.c" -o kinds -lm
	guest_boot --pmu on --cpu-model max,pauth-impdef=on,sve=off "${GUEST_PACKAGES[@]}" <<-'END'
		# Emulated interrupts are so slow that the kernel would lower its limit on the rate.
		sysctl -qw kernel.perf_cpu_time_max_percent=0
		step features grep -o paca /proc/cpuinfo
		for mode in auto dwarf; do
			step mixed-$mode cgrec --call-graph $mode -F 299 -o mixed-$mode.data -- \
				sh -c './signed 2; ./bare 2; ./thumb 2'
		done
		step preload cgrec --sampler preload -o preload.data -- ./signed 2
		step chain cgrec --call-graph fp -F 299 -o chain.data -- ./signed 2
		step kinds cgrec -F 299 -o kinds.data -- ./kinds 40
	END
}

fold() {
	guest_result "$1"
	guest_fold "$1"
}

# assert_sorts RECORDING PROGRAM
assert_sorts() {
	grep "^$2;" "$1.folded" >program.folded
	assert_share program.folded '\[cut\]' 0 2
	assert_share program.folded ';main;run_sorts;sort_once' 75 # the rest is start-up
}

@test "it samples cycles where there is a PMU" {
	run -0 cgreport --summary --format json "$GUEST/mixed-auto.data"
	assert_contains "$output" cycles
}

@test "signed return addresses are walked, with and without tables" {
	guest_result features
	for recording in mixed-auto mixed-dwarf; do
		fold $recording
		assert_sorts $recording signed
		assert_sorts $recording bare
	done
}

@test "and without perf events" {
	guest_result preload
	guest_fold preload --ignore 'not sampled'
	assert_sorts preload signed
}

@test "and in the kernel's frame-pointer chain" {
	fold chain
	assert_sorts chain signed
}

@test "32-bit programs are walked in the same recording" {
	for recording in mixed-auto mixed-dwarf; do
		fold $recording
		assert_sorts $recording signed
		assert_sorts $recording thumb
	done
}

@test "so are their signal frames and their vDSO" {
	fold kinds
	assert_share kinds.folded '\[cut\]' 0 2
	assert_share kinds.folded ';main;run;in_handlers;.*;handle;spin' 1
	assert_share kinds.folded ';main;run;in_handlers;.*;handle_with_info;spin' 1
	assert_share kinds.folded ';main;run;in_vdso;' 1
}
