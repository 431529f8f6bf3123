#!/usr/bin/env bats
# The command must not notice cgrec: status, signals, terminal, environment, limits, descriptors.
# shellcheck disable=SC2016,SC2154 # inner shells expand these; bats sets $stderr
load record

@test "cgrec exits with the command's status, or 128 plus its signal" {
	for sampler in perf preload; do
		run -0 cgrec --sampler $sampler -- true
		run -7 cgrec --sampler $sampler -- sh -c 'exit 7'
		run -137 cgrec --sampler $sampler -- sh -c 'kill -9 $$'
	done
	run -7 env --ignore-signal=CHLD cgrec -- sh -c 'exit 7'
}

@test "a command that cannot be run gives 126 or 127, and leaves the last recording alone" {
	cgrec -q -- true
	cp cg.data before
	touch plain
	run -127 cgrec -- no-such-program
	assert_contains "$output" "cannot run no-such-program"
	run -127 cgrec --sampler preload -- workload
	assert_contains "$output" "did you mean ./workload?"
	run -126 cgrec -- ./plain
	assert_contains "$output" "chmod +x ./plain"
	cmp cg.data before
	[[ ! -e cg.data.old ]]
}

@test "when cgrec cannot start, the command never runs" {
	run -125 cgrec -o missing/cg.data -- touch ran
	run -125 cgrec -F 2000000000 -- touch ran
	[[ ! -e ran && ! -e cg.data ]]
}

@test "the command keeps its signals, limits, priority, descriptors and environment" {
	local show='grep -E "^Sig(Blk|Ign)" /proc/self/status; cat /proc/self/limits; nice
		ls /proc/self/fd; umask; env | grep -vE "^(_|CGREC_PID)=" | sort'
	prepared() {
		prlimit --nofile=200: --memlock=65536: env --ignore-signal=HUP,PIPE \
			--block-signal=USR1 "$@" 9</dev/null
	}
	prepared bash -c "$show" >plain
	prepared cgrec -q --sampler perf -- bash -c "$show" >recorded
	diff plain recorded
	# Signal 33 is the C library's, which make leaves ignored and any second thread catches.
	prepared cgrec -q --sampler preload -- bash -c "$show" >recorded
	diff <(sed -E '/^SigIgn/s/1(.{8})$/0\1/' plain) recorded
}

@test "the command has cgrec's input and output, and cgrec's pid in CGREC_PID" {
	run -0 --separate-stderr cgrec -- sh -c 'cat; echo $((CGREC_PID - PPID))' <<<hello
	assert_equal "$output" $'hello\n0'
}

@test "closed standard descriptors stay closed, and do no harm to the recording" {
	bash -c 'cgrec -- sh -c "test ! -e /proc/self/fd/2" <&- >&- 2>&-'
	run -0 cgreport --summary
	assert_lacks "$output" damaged
}

@test "with -o - the recording goes to stdout and the command's output to stderr" {
	cgrec -q -o - -- sh -c 'echo hello; ./workload split 50' >piped 2>messages
	assert_equal "$(<messages)" hello
	assert_between "$(summary samples piped)" 20 200
}

@test "a signal to cgrec, or to its whole group, reaches the command once" {
	local signal group
	for signal in INT TERM HUP; do
		for group in "" -; do
			rm -f ready
			setsid env --default-signal cgrec -q -- ./workload signals 100 &
			wait_until test -e ready
			kill -$signal -- "$group$!"
			finish $!
			assert_equal "$signal $group: $status" "$signal $group: 1"
		done
	done
	run -0 --separate-stderr cgreport --summary
	assert_equal "$stderr" ""
}

@test "a signal that the command sends to its group neither pauses nor ends the recording" {
	setsid -w env --default-signal cgrec -q -- bash -c 'trap "" USR2 HUP TERM ALRM RTMIN
		for signal in USR2 HUP USR2 TERM ALRM RTMIN USR2; do kill -$signal 0; done
		sleep 1.2; ./workload split 200'
	assert_between "$(summary samples)" 150 400
}

@test "SIGUSR1 to the group does not start a paused recording, but one to cgrec still does" {
	setsid -w cgrec -q --paused -- sh -c 'trap "" USR1; kill -USR1 0; ./workload split 200'
	assert_equal "$(summary samples)" 0
	setsid -w cgrec -q --paused -- sh -c 'trap "" USR1; kill -USR1 0
		until cgreport --format folded 2>/dev/null | grep -q burn; do
			kill -USR1 $CGREC_PID; ./workload split 50
		done'
}

@test "the recording ends after SIGTERM even if the command goes on" {
	cgrec -q -- sh -c 'trap "" TERM; ./workload until 5; exit 3' &
	wait_until test -e ready
	kill -TERM $!
	is_complete() { [[ -z $(cgreport --summary 2>&1 >/dev/null) ]]; }
	wait_until is_complete
	touch stop
	finish $!
	assert_equal "$status" 3
}

@test "on a terminal, Ctrl-C reaches the command once" {
	need tmux
	terminal new-session -d -x 150 env PATH="$PATH" bash --norc
	terminal send-keys 'cgrec -- ./workload signals 100; echo "status $?"' Enter
	wait_until test -e ready
	terminal send-keys C-c
	wait_until screen_has 'status [0-9]'
	run terminal capture-pane -p
	terminal kill-server
	assert_contains "$output" "status 1"
	assert_contains "$output" "view with: cgreport"
}

@test "a status line shows the recording, and after kill -9 the terminal is as it was" {
	need tmux
	local modes='#{scroll_region_upper} #{scroll_region_lower} #{wrap_flag}' before
	terminal new-session -d -x 150 -y 8 env PATH="$PATH" bash --norc
	before=$(terminal display-message -p "$modes")
	terminal send-keys "sh -c 'echo \$\$ >pid; exec cgrec -p $$'" Enter
	wait_until screen_has 'recording, .* sample'
	kill -9 "$(<pid)"
	wait_until screen_has Killed
	assert_equal "$(terminal display-message -p "$modes")" "$before"
}

@test "nothing is drawn over a command's output or its prompt" {
	need tmux
	terminal new-session -d -x 150 -y 8 env PATH="$PATH" bash --norc
	echo 'printf "name? "; sleep 1; touch ready; read -r name; seq 20; echo "hi $name"' >ask
	terminal send-keys 'cgrec -- sh ask' Enter
	wait_until test -e ready
	terminal send-keys me Enter
	wait_until screen_has 'view with'
	run terminal capture-pane -p -S -
	terminal kill-server
	assert_contains "$output" "$(echo 'name? me' && seq 20 && echo 'hi me')"
	[[ $output != *recording,* ]]
}

@test "a command that is nowhere is not found, even with a closed folder on PATH" {
	mkdir -m 0 closed
	run -127 as_user sh -c 'PATH=$PWD/closed:$PATH cgrec -- no-such-program'
	rmdir closed
	assert_contains "$output" 'check its spelling'
}

@test "a set-user-ID command is named as the reason for having no samples" {
	need_root
	chown 1234 workload
	chmod u+s workload
	run -0 cgrec -q -- ./workload split 1
	assert_contains "$output" './workload is set-ID'
}

@test "the last line gives samples, loss, whole stacks, size and the command to view it" {
	run -0 cgrec -o 'my file' -- ./workload split 50
	assert_matches "${lines[-1]}" \
		"^cgrec: [0-9]+ samples, [0-9]+ lost, [0-9.]+% whole stacks, [0-9.]+ (bytes|KB); view with: cgreport 'my file'$"
	run -0 cgrec -q -- true
	assert_equal "$output" ""
}
