#!/usr/bin/env bats
# Where a recording goes, and what is left when that fails.
# shellcheck disable=SC2154 # run sets $stderr
load output

@test "the file is private, and an earlier one becomes FILE.old" {
	cgrec -q -- ./worker 30
	cp cg.data first
	cgrec -q -- ./worker 30
	cmp first cg.data.old
	assert_equal "$(stat -c %a cg.data)" 600
}

@test "a file that is not a recording is neither moved nor replaced" {
	cp worker copy
	run -125 cgrec -o worker -- ./worker 1 ran
	assert_contains "$output" 'worker exists and is not a recording; choose another file with -o'
	cmp worker copy
	[[ ! -e worker.old ]]

	echo precious >cg.data.old
	: >cg.data
	cgrec -q -- true
	run -125 cgrec -- ./worker 1 ran
	assert_contains "$output" 'cg.data.old, which is not a recording'
	assert_equal "$(<cg.data.old)" precious
	[[ ! -e ran ]]

	echo PERFILE2 >perf.data
	cgrec -q -o perf.data -- true
	assert_equal "$(<perf.data.old)" PERFILE2
}

@test "a failed start leaves the earlier recording, and nothing else" {
	cgrec -q -- ./worker 30
	cp cg.data first
	run -127 cgrec -- ./missing
	run -125 cgrec -e no-such-event -- ./worker 30
	cmp first cg.data
	assert_equal "$(find . -mindepth 1 -printf '%f\n' | sort | xargs)" 'cg.data first worker'
}

@test "a signal at any moment of the start leaves no temporary file" {
	local delay
	for delay in 0.00{1..9} 0.0{1..3}{0,5}; do
		timeout -s ALRM "$delay" cgrec -q --duration 0.001 -p $$ || true
	done
	assert_equal "$(find . -name '.cgrec-*')" ''
}

@test "a place that cannot be written is refused before the command runs" {
	run -125 cgrec -o nowhere/cg.data -- ./worker 1 ran
	assert_contains "$output" 'No such file or directory; give -o'
	run -125 cgrec -o . -- ./worker 1 ran
	assert_contains "$output" 'is a folder'
	[[ ! -e ran ]]
}

@test "no symlink is followed, whether it was there before or is planted meanwhile" {
	echo precious >victim
	ln -s victim cg.data
	run -125 cgrec -- true
	assert_contains "$output" 'symbolic link'

	rm cg.data
	cgrec -q -- true
	ln -s victim cg.data.old
	cgrec -q -- true
	cgrec -q -o r --rotate 0.1 -- sh -c 'for n in 1 2 3 4; do ln -sf victim r.00$n; done; sleep 0.7'
	assert_equal "$(<victim)" precious
}

@test "under sudo the file belongs to the user who ran sudo" {
	need_root
	SUDO_UID=1234 SUDO_GID=2345 cgrec -q -- true
	assert_equal "$(stat -c %u:%g cg.data)" 1234:2345
}

@test "-o - pipes the recording, and the command's output goes to stderr" {
	cgrec -q -o - -- sh -c 'echo hello; ./worker 100' 2>errors |
		cgreport --format folded --ignore 'not sampled' - >folded
	assert_equal "$(<errors)" hello
	assert_share folded ';main;branch' 85
}

@test "-o /dev/stdout keeps the command's output out of the recording too" {
	cgrec -q -o /dev/stdout -- sh -c 'echo hello; ./worker 100' 2>errors | cat >piped
	assert_equal "$(<errors)" hello
	cgreport --format folded --ignore 'not sampled' -o folded piped
	assert_share folded ';main;branch' 85
}

@test "a file can be reported while it grows, and after kill -9 the program runs on" {
	cgrec -q -- ./worker 30000 ended 3>&- &
	local recorder=$!
	wait_until holds_samples 100 cg.data
	kill -9 "$recorder"
	wait "$recorder" || true

	run -0 --separate-stderr cgreport --format folded
	assert_contains "$stderr" 'cut short'
	assert_contains "$output" ';main;branch'
	[[ ! -e ended ]]
	touch stop
	wait_until test -e ended
}

# assert_survived CAUSE FILE: after a run of `./worker ... ended` whose output failed.
assert_survived() {
	assert_contains "$output" "$1"
	assert_contains "$output" 'what was written before is kept'
	wait_until test -e ended
	run -0 --separate-stderr cgreport --summary --format json "$2"
	assert_contains "$stderr" 'cut short'
	assert_between "$(jq .samples <<<"$output")" 1 1000000
}

@test "a file size limit keeps what fitted, and the program runs on" {
	cgrec -q -o warm.data -- ./worker 10
	run -125 bash -c 'ulimit -f 16; exec cgrec -- ./worker 2000 ended'
	assert_survived 'ulimit -f' cg.data
}

@test "a full disk keeps what fitted, and the program runs on" {
	unshare -rm true || skip "no mount namespace to hold a small disk"
	mkdir disk
	run -125 unshare -rm bash -c 'mount -t tmpfs -o size=16k small disk
		cgrec -o disk/cg.data -- ./worker 2000 ended
		status=$?
		cp disk/cg.data .
		exit $status'
	assert_survived 'No space left on device' cg.data
}

@test "a closed pipe keeps what went through, and the program runs on" {
	run -125 bash -c 'set -o pipefail; cgrec -o - -- ./worker 2500 ended | head -c 16000 >part'
	assert_survived 'the reader of the pipe has gone' part
}

@test "-q does not hide loss" {
	run -0 cgrec -q --timer -c 1000000 -m 64 -- sh -c 'kill -STOP $CGREC_PID; ./worker 300; kill -CONT $CGREC_PID; ./worker 100'
	assert_contains "$output" 'the kernel dropped'
	assert_contains "$output" 'use a larger -c'
	assert_lacks "$output" 'view with'
	run -0 cgrec -q --max-size 8K -- ./worker 1500
	assert_contains "$output" 'the recording stops here'
}

@test "a damaged chunk gives what came before it, and a warning" {
	# Three chunks, so that the damage falls well after the first.
	cgrec -q -- ./worker 2100
	local all
	all=$(samples_in cg.data)
	printf 'damage' | dd of=cg.data bs=1 seek=$(($(stat -c %s cg.data) * 3 / 4)) conv=notrunc status=none
	run -0 --separate-stderr cgreport --summary --format json
	assert_contains "$stderr" 'damaged'
	assert_between "$(jq .samples <<<"$output")" 1 $((all - 1))
}

@test "a chunk that claims too much is refused under a small memory cap" {
	need_no_sanitizers
	printf '\x89CGP\r\n\x1a\n\1\0\0\0\1\0\0\0\x10\0\0\0\xff\xff\xff\xff\0\0\0\0' >bomb
	run -1 bash -c 'ulimit -v 262144; exec cgreport bomb'
	assert_contains "$output" 'passes the limit on the size of a chunk'
}

@test "a second recorder for a file is refused before its command runs, by whatever path" {
	cgrec -q -- ./worker 30000 3>&- &
	local recorder=$! path
	wait_until test -e cg.data
	ln -s . here
	for path in cg.data "$PWD/here/cg.data" cg.data.old; do
		run -125 cgrec -o "$path" -- ./worker 1 ran
		assert_contains "$output" 'another cgrec is writing'
	done
	run -125 cgrec --rotate 1 -- ./worker 1 ran
	[[ ! -e ran && ! -e cg.data.old ]]
	cgrec -q -o other.data -- true
	run -1 cgreport --pack -o here/cg.data other.data
	assert_contains "$output" 'cgrec is writing here/cg.data'

	# The command runs on, and holds nothing.
	kill -9 "$recorder"
	wait "$recorder" || true
	cgrec -q -- true
}

@test "recorders that start at once never report more recordings than exist" {
	for _ in 1 2 3 4; do
		(cgrec -q -- ./worker 30000 && echo 'done' || echo refused) >>ends 2>/dev/null 3>&- &
	done
	three_refused() { (($(grep -c refused ends) >= 3)); }
	wait_until three_refused
	touch stop
	wait
	assert_equal "$(find . -name 'cg.data*' | wc -l)" "$(grep -c 'done' ends)"
}
