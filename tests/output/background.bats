#!/usr/bin/env bats
# --start, --status, --dump, --reset and --shutdown, on a process of the test's own.
# shellcheck disable=SC2154 # run sets $stderr
load output

start() {
	./worker 60000 3>&- &
	worker=$!
	cgrec --start -p "$worker" 3>&-
}

recorder_pid() { cgrec --status | awk '{ print $2 }'; }

status_is() {
	local actual=0
	cgrec --status >/dev/null 2>&1 || actual=$?
	((actual == $1))
}

wake_ups() { cat "/proc/$1"/task/*/status | awk '/^voluntary_ctxt/ { sum += $2 } END { print sum }'; }

teardown() {
	cgrec --shutdown >/dev/null 2>&1 || true
	touch stop
	wait
}

@test "the recorder does not hold open a pipe that --start inherited" {
	./worker 60000 3>&- &
	cgrec --start -p $! 7>&1 | timeout 20 cat
	status_is 0
}

@test "the cycle of start, dump, reset and shutdown" {
	run -3 cgrec --status
	start
	run -0 cgrec --status
	assert_matches "$output" '^pid [0-9]+ running'
	wait_until holds_samples 900 cg.data

	run -0 cgrec --dump
	holds_samples "$(samples_said "$output")" cg.data
	kill -STOP "$worker"
	cgrec --reset
	cgrec --dump
	assert_equal "$(samples_in cg.data)" 0
	kill -CONT "$worker"
	wait_until holds_samples 100 cg.data

	run -0 cgrec --shutdown
	assert_equal "$(samples_in cg.data)" "$(samples_said "$output")"
	run -0 --separate-stderr cgreport --format folded
	assert_equal "$stderr" ''
	assert_contains "$output" ';main;branch'
	run -3 cgrec --status
	run -125 cgrec --dump
	assert_contains "$output" 'no background recorder'
	[[ ! -e cg.data.control ]]
}

@test "--reset deletes the rotated files of its own run alone" {
	cgrec -q --rotate 100 -- true
	cp cg.data.000 earlier
	./worker 60000 3>&- &
	cgrec --start --rotate 0.1 -p $! 3>&-
	wait_until test -e cg.data.002
	cgrec --reset
	[[ ! -e cg.data.001 && ! -e cg.data.002 ]]
	cmp earlier cg.data.000
}

@test "a start that fails gives the reason, and leaves nothing" {
	run -125 cgrec --start -p 2147483646
	assert_contains "$output" 2147483646
	assert_equal "$(ls -A)" worker
}

@test "a second recorder for the same file is refused" {
	start
	run -125 cgrec --start -p "$worker"
	assert_contains "$output" 'already writing'
	run -125 cgrec -- true
	assert_contains "$output" 'background recorder is writing'
	cgrec --status
}

@test "only the owner can control it" {
	need_root
	start
	run -125 as_user cgrec --shutdown
	assert_contains "$output" 'belongs to another user'
	# Knowing the socket's name is not enough.
	chmod a+r cg.data.control
	run as_user timeout 2 cgrec --shutdown
	chmod go-r cg.data.control
	cgrec --status
}

@test "a recorder that was killed is noticed, and its data kept" {
	start
	wait_until holds_samples 100 cg.data
	kill -9 "$(recorder_pid)"
	wait_until status_is 1
	run -1 cgrec --status
	assert_contains "$output" 'died; what it recorded until then is kept'

	run -0 cgrec --start -p "$worker" 3>&-
	assert_contains "$output" 'died'
	holds_samples 100 cg.data.old
}

@test "a recorder whose process ends stops by itself" {
	start
	touch stop
	wait_until status_is 3
	run -3 cgrec --status
	assert_contains "$output" 'view with: cgreport'
}

@test "the recorder of a sleeping process wakes once a second, and still ends with it" {
	sleep 60 3>&- &
	sleeper=$!
	cgrec --start -p "$sleeper" 3>&-
	recorder=$(recorder_pid)
	sleep 3
	before=$(wake_ups "$recorder") began=$SECONDS
	sleep 3
	count=$(($(wake_ups "$recorder") - before)) seconds=$((SECONDS - began))
	kill "$sleeper"
	assert_between "$count" 0 $((seconds + 2))
	wait_until status_is 3
}
