#!/usr/bin/env bats
# --off-cpu. Weights are in microseconds.
load record

assert_waits() {
	fold_stacks --event off-cpu --comms "${1:-workload}"
	assert_share folded ';_start;.*;main;run_waits;sleeper' 25 35
	assert_share folded ';_start;.*;main;run_waits;locker' 65 75
	assert_between "$(folded_weight .)" 950000 2000000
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
		assert_between "$(folded_weight '^workload;_start;.*;sleeper')" 300000 1500000
		assert_between "$(folded_weight '^holder;.*;hold_lock')" 300000 1500000
	done
}

@test "time while sampling is paused does not count" {
	cgrec -q --off-cpu -D 1200 -- ./workload waits 2000
	fold_stacks --event off-cpu --comms workload
	assert_share folded sleeper 0 0
	assert_between "$(folded_weight locker)" 300000 1200000
}
