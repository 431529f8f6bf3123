#!/usr/bin/env bats
# --off-cpu. Weights are in microseconds.
load record

# Against the program's own clock. The end of a wait may show as waiting for a CPU.
assert_waits() {
	local way took lacked_cpu
	fold_stacks --event off-cpu --comms "${1:-workload}"
	lacked_cpu=$(folded_weight 'waiting for a CPU')
	for way in sleeper locker; do
		took=$(($(<in_$way) * 1000))
		assert_between "$(folded_weight ";_start;.*;main;run_waits;$way")" \
			$((took * 95 / 100 - lacked_cpu)) $((took * 102 / 100))
	done
}

# On a busy machine, sampling may stop this long after the end that a recording states.
STOP_US=150000

# assert_whole_time REGEX LEAST: of one thread, which cannot wait for longer than was recorded.
assert_whole_time() {
	assert_between "$(folded_weight "$1")" "$2" $(($(summary duration_ns) / 1000 + STOP_US))
}

@test "a sleep of 300 ms and a lock wait of 700 ms are seen so" {
	run -0 cgrec --off-cpu -- ./workload waits 1000
	assert_matches "$output" "waiting time is exact"
	assert_waits
}

@test "an ordinary user sees the same, even where the walk needs the frame pointer" {
	cc -O0 -pthread "$PROGRAMS/workload.c" -o framed
	as_user cgrec -q --off-cpu -- ./framed waits 1000
	assert_waits framed
}

@test "the preload sampler sees the same" {
	cgrec -q --off-cpu --sampler preload -F 200 -- ./workload waits 1000
	assert_waits
}

build_waits() { cc -pthread "$@" "$PROGRAMS/waits.c" -o waits; }

# assert_split NUMBER...: the arguments of "waits alternate". On a crowded machine many waits are
# missed, but then they say so: no stack ever gets more than 5 points too much.
assert_split() {
	local truth
	rm -f cg.data
	truth=$(as_user "${recorder[@]}" -q --off-cpu -- ./waits alternate "$@" 1500)
	fold_stacks --event off-cpu
	assert_share folded ';main;.*first_wait' 0 $((truth + 5))
	assert_share folded ';main;.*second_wait' 0 $((100 - truth + 5))
	assert_share folded 'first_wait|second_wait|wait not seen|waiting for a CPU' 97 100
	assert_between "$(folded_weight '^waits;_start;.*;first_wait')" 5000 1500000
}

@test "waits of 100 microseconds go to their own stacks" {
	local recorder=(cgrec)
	build_waits -O2
	assert_split 20 100 3000 1
	assert_split 0 300 100 3
}

@test "they do so too where cgrec gets the CPU just as the program blocks" {
	local recorder=(taskset -c "$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)" cgrec)
	build_waits -O2
	assert_split 400 200 200 1
	recorder+=(--sampler preload)
	assert_split 400 200 200 1
}

assert_blocked_stacks() {
	local root='^waits;[a-z_0-9]+;start_thread;start' way
	fold_stacks --event off-cpu
	for way in in_epoll in_mutex in_futex in_read in_switch 'in_depth;(recurse;)+first_wait'; do
		assert_whole_time "$root;$way;" 270000
	done
	assert_equal "$(grep -o 'recurse;' <(grep 'in_depth.*first_wait' folded | head -n 1) | wc -l)" 301
	# Only a register could tell how large this frame is.
	assert_whole_time "($root|^waits;.cut.);in_alloca;" 270000
}

@test "stacks are whole through frame pointers and beyond 64 KB, also from before the attach" {
	for flags in -O0 '-O1 -fno-omit-frame-pointer'; do
		# shellcheck disable=SC2086
		build_waits $flags
		for runner in env as_user; do
			rm -f cg.data ready
			$runner sh -c './waits block 100000 & until test -e ready; do sleep 0.02; done
				cgrec -q --off-cpu -p $! --duration 0.3; kill $!'
			assert_blocked_stacks
		done
	done
}

@test "the kernel's stack of a deep wait is finished from the blocked thread" {
	need_root
	build_waits -O1
	cgrec -q --off-cpu -- ./waits block 500
	assert_blocked_stacks
	assert_whole_time 'in_depth;.*first_wait;.*schedule' 270000
}

@test "time without a CPU is not put under the last wait" {
	build_waits -O2
	as_user taskset -c "$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)" \
		cgrec -q --off-cpu -- ./waits preempted 1000
	fold_stacks --event off-cpu
	assert_between "$(folded_weight 'waiting for a CPU')" 700000 5000000
	assert_between "$(folded_weight first_wait)" 39000 200000
}

@test "a thread that was woken and lacks a CPU is seen to wait for one" {
	build_waits -O2
	as_user taskset -c "$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)" \
		cgrec -q --off-cpu -- ./waits starved 700
	fold_stacks --event off-cpu --comms starved
	assert_share folded 'waiting for a CPU' 20
	assert_share folded 'wait not seen' 0 45
}

@test "a crowd of threads has all its time, is never traced, and exits" {
	build_waits -O2
	as_user cgrec -q --off-cpu -- sh -c './waits crowd 300 20000 1000 & sleep 0.5
		grep -h TracerPid /proc/$!/task/*/status | sort -u >tracers; wait $!'
	assert_equal "$(<tracers)" $'TracerPid:\t0'
	fold_stacks --event off-cpu --comms waits
	assert_between "$(folded_weight .)" 280000000 $((301 * ($(summary duration_ns) / 1000 + STOP_US)))
	assert_share folded 'nap;first_wait|wait not seen|waiting for a CPU' 98 100
	assert_between "$(folded_weight 'nap;first_wait')" 50000000 3000000000
}

# assert_wall_clock COMMAND...: one thread's running and waiting add up to the time it lived.
assert_wall_clock() {
	local began=${EPOCHREALTIME/./} lived
	"$@" cgrec -q --off-cpu -- ./workload epoll 300
	lived=$((${EPOCHREALTIME/./} - began))
	fold_stacks --event off-cpu
	assert_between "$(folded_weight epoll_wait)" 230000 $lived
	fold_stacks --event wall
	assert_between "$(folded_weight .)" 305000 $((lived * 11 / 10))
}

@test "waits shorter than any interval count, and do not disturb the program" {
	assert_wall_clock env
	assert_wall_clock as_user
}

@test "a thread that is blocked from before the attach until after the end counts" {
	for runner in env as_user; do
		rm -f cg.data ready
		$runner sh -c './workload waits 100000 & until test -e ready; do sleep 0.02; done
			cgrec -q --off-cpu -p $! --duration 0.4; kill $!'
		fold_stacks --event off-cpu
		assert_whole_time '^workload;_start;.*;sleeper' 380000
		assert_whole_time '^holder;.*;hold_lock' 380000
	done
}

@test "time while sampling is paused does not count" {
	cgrec -q --off-cpu -D 1200 -- ./workload waits 2000
	fold_stacks --event off-cpu --comms workload
	assert_share folded sleeper 0 0
	# The lock is held for two seconds, of which the last 0.8 are recorded.
	assert_between "$(folded_weight locker)" 500000 $(($(summary duration_ns) / 1000 + STOP_US - 1200000))
}
