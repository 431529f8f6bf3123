#!/usr/bin/env bats
# Single waits: --longest, --min-duration, -s time, --analysis threads, and cgrec --overwrite.
load helpers

MS=1000000

setup_file() { cc -O0 -g -pthread "$SOURCE/tests/report/programs/stall.c" -o "$BATS_FILE_TMPDIR/stall"; }

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/stall" .
}

teardown() {
	touch stop
	wait
}

longest() { cgreport --longest --format json "${@:2}" | jq -r "$1"; }

# A second: 100 waits of 2 ms, one of 300 ms in two parts, and a thread that waits throughout.
make_waits() {
	make_data cg.data <<-END
	number duration $((1000 * MS))
	10 main;work
	counter 3 1 off-cpu
	set period $((2 * MS))
	set whole-waits 1
	100 main;usual;read@libc.so.6
	set whole-waits 0
	set time $((100250 * MS))
	set period $((50 * MS))
	1 main;rare;fsync@libc.so.6
	set time $((100500 * MS))
	set period $((250 * MS))
	1 main;rare;fsync@libc.so.6
	set time $((100500 * MS))
	wait $((300 * MS)) 1 0 main;rare;fsync@libc.so.6
	task 10 11 pool
	set time $((101000 * MS))
	set period $((1000 * MS))
	1 start;idle
	wait $((1000 * MS)) 1 2 start;idle
	END
}

# assert_stall SLACK: the file "truth" has the program's own view, which encloses the wait.
assert_stall() {
	local pid start end
	read -r pid start end <truth
	cgreport --longest --format json | jq '[.waits[] | select(.site == "rare")] | max_by(.length_ns)' >found
	assert_equal "$(jq .tid found)" "$pid"
	assert_matches "$(jq -r .stack found)" '^_start;.*;main;rare;.*nanosleep'
	assert_between "$(jq .length_ns found)" $((300 * MS - $1)) $((end - start))
	assert_between "$(jq .start_ns found)" "$start" $((end - 300 * MS + $1))
}

@test "a real stall is found with its time, thread and stack, though it was written in parts" {
	cgrec -q --off-cpu -- ./stall 300 >truth
	assert_stall "$MS"
	if ((EUID == 0)); then
		assert_between "$(longest '.sites[] | select(.site == "usual").waits')" 300 1200
	fi
	folded --min-duration 290ms --ignore idle >stacks
	assert_share stacks ';main;rare;' 100
}

@test "an ordinary user finds it too" {
	as_user cgrec -q --off-cpu -- ./stall 300 >truth
	assert_stall "$MS"
}

@test "without perf events it is found as a lower bound" {
	cgrec -q --off-cpu --sampler preload -- ./stall 300 >truth
	assert_stall $((200 * MS))
	assert_equal "$(jq -r .length_is found)" '>'
}

@test "waits are ranked, each place has a histogram, and an idle thread is left out" {
	make_waits
	assert_equal "$(longest '.waits[0] | [.length_ns, .start_ns, .tid, .stack] | join(" ")')" \
		"$((300 * MS)) $((100200 * MS)) 10 main;rare;fsync"
	assert_equal "$(longest '.waits | length' --longest=3)" 3
	assert_equal "$(longest '.distribution[] | [.name, .from_ns, .count] | join(" ")' | xargs)" \
		'rare 262144000 1 usual 1024000 100'
	assert_equal "$(longest '.waits[0] | .length_is + .comm' --idle)" '>pool'
	assert_contains "$(cgreport --longest)" 'Idle: 1 wait lasted throughout'
	assert_equal "$(longest '.waits[].site' --time 100.3,100.31)" rare
}

@test "--min-duration takes whole waits in every view, and a pack keeps them" {
	make_waits
	assert_equal "$(folded --event off-cpu --tid 10 | xargs)" 'prog;main;rare;fsync 300000 prog;main;usual;read 200000'
	assert_equal "$(folded --min-duration 280ms --tid 10)" 'prog;main;rare;fsync 300000'
	assert_equal "$(body --min-duration 3ms --no-children -g none -s sym)" '100.00% 300 ms [.] fsync'
	local format
	for format in csv json script callgrind firefox chrome svg html; do
		cgreport -q --min-duration 3ms --format "$format" >out
		grep -q fsync out && ! grep -qw 'usual' <(sed '/^<script id="code"/,$d' out) || fail "$format"
	done
	cgreport --pack -o all.data
	assert_equal "$(longest . all.data)" "$(longest .)"
	cgreport --pack --min-duration 3ms -o long.data
	assert_equal "$(folded long.data --event off-cpu --tid 10)" 'prog;main;rare;fsync 300000'
	assert_equal "$(longest '.waits[].site' long.data)" rare
}

@test "-s time is in order of time, and shares a wait among its slices" {
	make_waits
	assert_text "$(body -s time --event off-cpu --focus rare --no-children -g none --percentage relative)" <<-END
	33.33% 100 ms 100.200000
	33.33% 100 ms 100.300000
	33.33% 100 ms 100.400000
	END
	assert_equal "$(body -s time --time-quantum 4ms --event cpu-clock --no-children -g none | xargs)" \
		'40.00% 100.000000 40.00% 100.004000 20.00% 100.008000'
}

@test "--analysis threads reads a recording of waiting time" {
	make_waits
	assert_equal "$(cgreport --analysis threads --format json |
		jq -c '.threads[0] | [.tid, .running_ns, .blocked_ns, .waits, .max_ns]')" \
		"[10,$((10 * MS)),$((500 * MS)),101,$((300 * MS))]"
}

@test "a trace names the waker, beside a recording or alone" {
	make_waits
	cat >trace.txt <<-END
	 prog-10 [000] d..2. 100.200000: sched_switch: prev_comm=prog prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=flusher next_pid=20 next_prio=120
	 flusher-20 [000] d..2. 100.499000: sched_waking: comm=prog pid=10 prio=120 target_cpu=000
	 flusher-20 [000] d..2. 100.500000: sched_switch: prev_comm=flusher prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=prog next_pid=10 next_prio=120
	END
	local query='.waits[0] | [.length_ns, .waker, .waker_tid, .runnable_ns, .site] | join(" ")'
	assert_equal "$(longest "$query" --tid 10 cg.data trace.txt)" "$((300 * MS)) flusher 20 $MS rare"
	assert_equal "$(longest "$query" trace.txt)" "$((300 * MS)) flusher 20 $MS "
}

@test "inputs with no single waits, and options that clash, are refused with a remedy" {
	make_example
	run -1 cgreport --longest
	assert_contains "$output" "no waits were recorded; record with 'cgrec --off-cpu'"
	printf '%s\n' 'counter 3 1 off-cpu' '5 main' | make_data old.data
	run -1 cgreport --min-duration 1ms old.data
	assert_contains "$output" 'not the length of any one wait'
	run -2 cgreport --longest=0
	run -2 cgreport --min-duration 1ms --analysis cpus
	run -125 cgrec --overwrite --rotate 1 true
	assert_contains "$output" '--overwrite=SECONDS'
}

@test "--overwrite writes nothing until a signal or the end, and then only the last seconds" {
	local name
	for name in early late; do cp "$(command -v sleep)" "$name"; done
	# shellcheck disable=SC2016 # for the inner shell
	cgrec -q --off-cpu --overwrite=3 -- sh -c './early 0.2; echo $CGREC_PID >pid
		until [ -e stop ]; do sleep 0.1; done; sleep 4; ./late 0.2' 3>&- &
	wait_until test -s pid
	[[ ! -e cg.data ]]
	kill -USR2 "$(<pid)"
	wait_until test -e cg.data
	touch stop
	wait $!
	assert_contains "$(longest '.waits[].comm' --longest=999 cg.data.000)" early
	run -0 --separate-stderr longest '.waits[].comm' --longest=999
	assert_contains "$output" late
	assert_lacks "$output" early
	# shellcheck disable=SC2154 # run sets it
	assert_equal "$stderr" ''
	# A process that began long ago is still known.
	assert_contains "$(cgreport --analysis processes)" "sh -c './early"
}

@test "--overwrite in the background writes on --dump" {
	sleep 30 3>&- &
	cgrec -q --start --off-cpu --overwrite -p $! 3>&-
	kill -0 $!
	[[ ! -e cg.data ]] && cgrec --dump && [[ -s cg.data ]] && touch dumped
	cgrec --shutdown
	kill $!
	[[ -e dumped ]]
	assert_contains "$(folded --event off-cpu)" nanosleep
}
