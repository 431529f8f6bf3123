#!/usr/bin/env bats
# CPU time that needs root or a PMU to arrange: CPUs that come online, and shared counters. Also
# held threads on other kernels than the host's.
# guests: amd64 arm64 armhf
load guest

export GUEST_KEEPS_UNSAMPLED=yes
GUEST_PACKAGES=()
[[ $ARCH != amd64 ]] || GUEST_PACKAGES=(-p linux-perf)

setup_file() {
	guest_prepare
	guest_cc -O2 -g -pthread "$SOURCE/tests/record/programs/workload.c" -o workload
	guest_cc -O2 -g -pthread "$SOURCE/tests/unwind/programs/kinds.c" -o kinds
	guest_cc "$SOURCE/tests/record/programs/as_nobody.c" -o as_nobody
	local options=("${GUEST_PACKAGES[@]}")
	[[ $ARCH != arm64 ]] || options+=(--pmu on)
	guest_boot "${options[@]}" <<-'END'
		cp workload kinds as_nobody /usr/local/bin
		here=$PWD
		mkdir -m 777 /tmp/run
		cd /tmp/run
		online=/sys/devices/system/cpu/cpu1/online
		sysctl -qw kernel.perf_event_paranoid=2

		# An emulated hold takes milliseconds, in which an idle CPU would take the thread.
		step root cgrec --timer -F 199 -o root.data -- taskset 2 kinds rivals
		step user as_nobody env HOME=$PWD cgrec --timer -F 199 -o user.data -- taskset 2 kinds rivals
		echo 0 >$online
		step command cgrec --timer -F 100 -o command.data -- \
			sh -c "echo 1 >$online; taskset 2 workload split 2000"
		echo 0 >$online
		step all cgrec -a --timer -F 100 -o all.data -- sh -c "echo 1 >$online
			taskset 2 workload split 2000; echo 0 >$online; echo 1 >$online
			taskset 2 workload split 2000"
		if [ -d /sys/bus/event_source/devices/armv8_pmuv3 ]; then
			step alone cgrec -e r11 -c 10000000 -o alone.data -- workload split 2000
			step shared cgrec -e r11,r011,r0011,r00011,r000011,r0000011,r00000011,r000000011 \
				-e r0000000011,r00000000011 -c 10000000 -o shared.data -- workload split 2000
		fi
		if command -v perf >/dev/null; then
			step beside cgrec -a -F 99 -o beside.data -- \
				perf record -o perf.data -e cpu-clock -F 99 -- sh -c 'workload split 300; exit'
			step perf perf report -i perf.data --stdio
		fi
		cp ./*.data ./*.out ./*.err ./*.status $here
	END
}

weight() { PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] { n += $NF } END { print n + 0 }' "$1.folded"; }

OWN_CALLERS=';main;rivals;(left;.*leaf_left|right;.*leaf_right)'

@test "deep threads are held, as root and as a user, and get no other's callers" {
	local who
	for who in root user; do
		guest_result $who
		guest_fold $who --debug-dir "$GUEST" --no-inline --focus '^leaf_'
		assert_between "$(weight $who "$OWN_CALLERS")" 50 1e12
		assert_share $who.folded ';left;.*leaf_right|;right;.*leaf_left' 0 0
	done
}

# The guest charges a holder for any time that the emulator waits for a CPU, so it must rest for
# long. Timer interrupts are dropped in that time too, which shows it.
@test "most of their stacks are whole" {
	local who
	for who in root user; do
		guest_fold $who --debug-dir "$GUEST"
		(($(weight $who 'not sampled') * 10 < $(weight $who .))) || skip "the host is too busy"
		guest_fold $who --debug-dir "$GUEST" --no-inline --focus '^leaf_'
		echo "# $(folded_share $who.folded '[[]cut[]]')% are cut for $who" >&3
		assert_share $who.folded "$OWN_CALLERS" 70
	done
}

@test "a command is sampled on a CPU that comes online" {
	guest_result command
	guest_fold command --debug-dir "$GUEST"
	assert_between "$(weight command ';main;run_split;')" 180 230
}

@test "so is the whole system, again after the CPU was offline for a moment" {
	guest_result all
	guest_fold all --debug-dir "$GUEST"
	assert_between "$(weight all '^workload;.*;main;run_split;')" 320 450
	assert_between "$(weight all '^workload;|not sampled')" 380 520
}

@test "a counter that shares the hardware keeps its total" {
	[[ $ARCH == arm64 ]] || skip "needs a PMU"
	guest_result shared
	guest_fold alone
	guest_fold shared --event r11
	assert_share alone.folded 'not sampled' 0 5
	assert_share shared.folded 'not sampled' 15 50
	assert_between "$(weight shared .)" $(($(weight alone .) * 9 / 10)) $(($(weight alone .) * 11 / 10))
}

@test "a perf beside cgrec -a records and reports" {
	[[ $ARCH == amd64 ]] || skip "only that guest has perf"
	guest_result beside
	guest_result perf
	assert_contains "$output" burn
}
