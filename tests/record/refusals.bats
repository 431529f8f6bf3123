#!/usr/bin/env bats
# Each refusal names its cause and its remedy.
load record

# refused TEXT OPTION...
refused() {
	run -125 cgrec "${@:2}"
	assert_contains "$output" "$1"
}

@test "mistakes on the command line are explained" {
	refused "nothing to profile"
	refused "did you mean '--duration'" --duraton 1 true
	refused "did you mean 'cpu-clock'" -e cpu-clok true
	refused "did you mean 'L1-dcache-load-misses'" -e L1-dcache-load-mises true
	refused "the modifiers are" -e cycles:x true
	refused "did you mean 'dwarf'" --call-graph dwraf true
	refused "at most 65528" --call-graph dwarf,1M true
	refused "did you mean 'sched'" --trace shed true
	refused "give only one" -F 99 -c 100000 true
	refused "in nanoseconds" -e cpu-clock -c 100 true
	refused "choose one of" -p 1 -a
	refused "--freq" -F 0 true
	refused "--pid" -p 1,,2
	refused "--cpu" -C 3-1
	refused "CPU 8000 is not online" -C 8000 true
	refused "too small for dumps" -m 1 --call-graph dwarf,8192 true
	refused "no event but cpu-clock" --sampler preload -e faults true
	[[ ! -e cg.data ]]
}

@test "a process that is not there" {
	true &
	wait $!
	refused "no such process: $!" -p $!
	refused "no such thread: $!" -t $!
}

@test "a rate above the kernel's limit" {
	refused "sudo sysctl kernel.perf_event_max_sample_rate=2000000000" -F 2000000000 true
}

@test "another user's process" {
	need_root
	./workload until 5 &
	for sampler in perf preload; do
		run -125 as_user cgrec --sampler $sampler -p $!
		assert_contains "$output" "run cgrec with sudo"
	done
}

@test "the kernel's own events, at the paranoid level that hides them" {
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid 2"
	run -125 as_user cgrec -e cpu-clock:k true
	assert_contains "$output" "sudo sysctl kernel.perf_event_paranoid=1"
	run -0 as_user cgrec --check
	assert_matches "$output" $'whole system +no [^\n]*\n +fix: run: sudo sysctl kernel.perf_event_paranoid=0'
}

@test "the limit on locked memory: rings shrink to fit, unless -m insists" {
	(($(</proc/sys/kernel/perf_event_paranoid) >= 0)) || skip "the limit is not enforced"
	# The kernel's allowance is for each user, and other tests use that of nobody.
	# shellcheck disable=SC2034 # for as_user
	local TEST_UID=65533
	run -125 as_user prlimit --memlock=65536 cgrec -m 256M true
	assert_contains "$output" "sudo sysctl kernel.perf_event_mlock_kb="
	run -0 as_user prlimit --memlock=65536 cgrec -v -- ./workload split 100
	assert_matches "$output" "rings of (512|256|128|64)(.0)? KB"
	fold_samples
	assert_share folded ';main;run_split;' 95
}

@test "the limit on descriptors: a soft one is raised, and a hard one explained" {
	./workload spawning 0 &
	wait_until test -e ready
	touch spawn
	has_all_threads() { [[ $(<"/proc/$1/status") =~ Threads:.61 ]]; }
	wait_until has_all_threads $!
	run -0 prlimit --nofile=100: cgrec -p $! true
	run -125 prlimit --nofile=100:100 cgrec -p $! true
	assert_matches "$output" "limit of 100 open files.*prlimit --pid [$][$] --nofile=[0-9]+"
}

@test "a seccomp filter" {
	run -125 without_perf 1 cgrec --sampler perf true
	assert_matches "$output" "seccomp.*docker run --cap-add PERFMON"
	run -125 without_perf 1 cgrec -e faults true
	assert_matches "$output" "seccomp.*no event but cpu-clock.*--cap-add PERFMON"
	run -0 without_perf 1 cgrec --check
	assert_matches "$output" "perf events +no +a seccomp filter"
	assert_matches "$output" "preload +yes"
}

@test "--check covers each need, with a fix for each gap" {
	run -0 cgrec --check
	for need in PMU perf_event_paranoid mlock dumps probes tracefs 'kernel symbols'; do
		assert_contains "$output" "$need"
	done
	assert_equal "$(grep -c ' fix: ' <<<"$output")" "$(grep -cE '^.{16}no ' <<<"$output")"
}

@test "every software event that --list-events shows can be named" {
	local events
	events=$(cgrec --list-events | awk '$2 ~ /^software/ { print $1 }' | grep -vE 'switch|migr')
	assert_contains "$events" cpu-clock
	run -0 cgrec -e "${events//$'\n'/,}" true
}
