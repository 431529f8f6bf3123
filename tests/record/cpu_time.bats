#!/usr/bin/env bats
# The profile holds all the CPU time, in the right place. At 1000 Hz a folded count is a millisecond.
load record

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -O2 -pthread "$PROGRAMS/workload.c" -o workload
	cc -O2 -pthread "$PROGRAMS/brief.c" -o brief
}

# In a virtual machine the timer also runs while the host has the CPU, and a task's clock does not.
stolen_ms() { awk '$1 == "cpu" { print $9 * 10 }' /proc/stat; }

# record RUNNER KIND [CGREC_OPTION]...: from under a shell, so that the program inherits its events.
record() {
	rm -f cg.data used
	cp "$BATS_FILE_TMPDIR/brief" .
	stolen=$(stolen_ms)
	$1 cgrec -q --timer -F 1000 "${@:3}" -- sh -c "./brief $2 800; exit"
	stolen=$(($(stolen_ms) - stolen))
	read -r all brief long <used
	fold_stacks
}

assert_total() {
	assert_between "$(folded_weight .)" $((all * 97 / 100)) $((all * 103 / 100 + stolen))
}

@test "threads and processes that live under a period are sampled" {
	for runner in env as_user; do
		for kind in threads forks; do
			record $runner $kind
			assert_total
			assert_between "$(folded_weight ';brief_job')" $((brief * 75 / 100)) $((brief * 110 / 100 + stolen))
			assert_between "$(folded_weight ';long_job')" $((long * 90 / 100)) $((long * 105 / 100 + stolen))
		done
	done
}

@test "work between forks weighs what it would without them" {
	record as_user between
	assert_total
	assert_between "$(folded_weight ';brief_job')" $((brief * 85 / 100)) $((brief * 110 / 100 + stolen))
}

@test "with a fixed period, the time of short tasks is not sampled" {
	cp "$BATS_FILE_TMPDIR/brief" .
	cgrec -q --timer -c 10000000 -- ./brief threads 800
	read -r all brief long <used
	fold_stacks
	assert_between "$(folded_weight '^brief;\[not sampled\]')" $((brief * 9 / 100)) $((all / 10))
}

@test "an ordinary user's time in the kernel stands under its thread" {
	(($(cat /proc/sys/kernel/perf_event_paranoid) >= 2)) || skip "every user may sample the kernel"
	record as_user kernel
	assert_total
	assert_between "$(folded_weight '^reader;\[not sampled\]')" $((all * 35 / 100)) $((all * 55 / 100))
}

@test "without perf events the profile holds all the time too" {
	for kind in kernel threads forks; do
		record as_user $kind --sampler preload -F 100
		assert_between $((10 * $(folded_weight .))) $((all * 97 / 100)) $((all * 103 / 100 + stolen))
		# Samples do not make up for the time in the kernel that came before.
		assert_between $((10 * $(folded_weight ';long_job'))) 10 $((long + 60))
	done
}

@test "a run that samples cover has no such frame, and :u asks for none" {
	cgrec -q --timer -- ./workload split 600
	fold_stacks
	assert_share folded 'not sampled' 0 2
	cgrec -q -e cpu-clock:u -- dd if=/dev/urandom of=/dev/null bs=1M count=50 status=none
	fold_stacks
	assert_equal "$(folded_weight 'not sampled')" 0
}

@test "time before an attach or during a pause is not missed" {
	# shellcheck disable=SC2016 # for the inner shell
	as_user sh -c './workload until 5 &
		until [ "$(cut -d" " -f14 /proc/$!/stat)" -ge 50 ]; do sleep 0.05; done
		cgrec -q --timer -p $! -- ./workload split 300; touch stop; wait'
	fold_stacks
	assert_between "$(folded_weight 'not sampled')" 0 $((50 + $(summary lost)))
	assert_between "$(folded_weight ';shown;')" 1 100000
	rm cg.data
	cgrec -q --timer --paused -- ./workload toggle 300
	fold_stacks
	assert_share folded 'not sampled' 0 5
}

@test "nor is what a process runs after the end, while cgrec finishes" {
	./workload until 5 3>&- &
	wait_until test -e ready
	on_other_kernel STOPS=late cgrec -q --timer -c 1000000 --call-graph none -p $! --duration 0.05
	fold_stacks
	assert_between "$(folded_weight 'not sampled')" 0 10
}

@test "lost samples leave their time" {
	# shellcheck disable=SC2016 # for the inner shell
	cgrec --timer -F 1000 -m 16 -- sh -c 'kill -STOP $PPID; ./workload split 300; kill -CONT $PPID'
	fold_stacks
	assert_between "$(folded_weight 'not sampled')" 250 330
}
