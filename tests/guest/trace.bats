#!/usr/bin/env bats
# Workloads with known answers, traced by trace-cmd, by tracefs itself and by cgrec.
# guests: amd64 arm64 armhf
# short: amd64
load guest
load ../trace/trace

setup_file() {
	guest_prepare
	guest_cc -O2 -D_GNU_SOURCE "$SOURCE/tests/trace/programs/known.c" -o known
	guest_is_short || touch full
	guest_boot -p trace-cmd <<-'END'
		cp known /tmp
		step start trace-cmd start -b 8000 -e sched -e irq -e raw_syscalls -e block \
			-e mm_page_alloc -e mm_page_free -e 'hrtimer_expire_*'
		step work /tmp/known /tmp/first
		trace-cmd stop
		cat /sys/kernel/tracing/trace >/tmp/known.txt
		step extract trace-cmd extract -o /tmp/known.dat
		trace-cmd reset
		# The emulated CPUs take turns of 100 ms, which is all that the usual ring holds.
		step cgrec cgrec -F 99 -m 32M --trace sched,irq,syscalls,io,memory -o /tmp/known.data -- /tmp/known /tmp/second
		if [ -e full ]; then
			step events cgrec -a -e sched:sched_switch,sched:sched_waking -o /tmp/events.data -- /tmp/known /tmp/third
			step waits cgrec -F 99 -m 32M --off-cpu --trace sched -o /tmp/waits.data -- /tmp/known /tmp/fourth
			step graph trace-cmd record -b 20000 -o /tmp/ls.dat -p function_graph -F ls /
			step graph_text trace-cmd start -b 20000 -p function_graph -O funcgraph-proc -O funcgraph-abstime -F ls /
			head -n 10000 /sys/kernel/tracing/trace >/tmp/ls.txt
			trace-cmd reset
		fi
		cp /tmp/*.txt /tmp/*.dat /tmp/*.data .
	END
}

setup() {
	common_setup
	need jq
	need_library TRACEEVENT
	guest_result work
	guest_result extract
	guest_result cgrec
	traces=("$GUEST"/known.{txt,dat,data})
}

@test "cgrec --trace records what every analysis needs, and loses nothing" {
	assert_contains "$(cgreport "$GUEST/known.data")" 'threads, cpus, syscalls, io, memory, critical-path'
	assert_equal "$(summary "$GUEST/known.data" '[.lost, .complete]')" '[0,true]'
}

# An emulated guest on a busy host can stall at any moment, so the bounds on times are wide.
@test "a known sleep is blocked time, inside a system call" {
	for trace in "${traces[@]}"; do
		assert_between "$(ask "$trace" threads '.threads | named("sleeper").blocked_ns')" 1e8 5e9
		assert_between "$(ask "$trace" syscalls '.syscalls[] | select(.name | test("nanosleep")).total_ns' --comms sleeper)" 3e8 5e9
	done
}

@test "failing system calls are counted by name" {
	for trace in "${traces[@]}"; do
		assert_equal "$(ask "$trace" syscalls '.syscalls[] | select(.name == "chdir") | [.calls, .errors]' \
			--comms sleeper)" '[37,37]'
	done
}

@test "the critical path follows two pipes to a timer" {
	for trace in "${traces[@]}"; do
		run -0 ask "$trace" critical-path '.chain[] | "\(.depth) \(.comm) \(.what)"' --comms third
		assert_matches "$output" '0 third thread.*1 second thread.*2 first thread.*3 first timer'
		assert_between "$(ask "$trace" critical-path '.chain | map(select(.comm == "first" and .what == "timer"))[0].total_ns' \
			--comms third)" 1e8 5e9
	done
}

@test "known bytes reach the disk, and the writer waits for it" {
	local bytes=$((48 * 65536))
	for trace in "${traces[@]}"; do
		assert_equal "$(ask "$trace" io '.threads | named("writer").written_bytes')" $bytes
		assert_equal "$(ask "$trace" io '.threads | named("writer").disk_written_bytes')" $bytes
		assert_between "$(ask "$trace" io '.disks[0].written_bytes' --comms writer)" $bytes $bytes
		assert_contains "$(ask "$trace" critical-path '[.totals[].what]' --comms writer)" disk
	done
}

@test "a known allocation is the thread's peak" {
	for trace in "${traces[@]}"; do
		assert_between "$(ask "$trace" memory '.threads | named("allocator").peak_pages')" 2000 2100
		assert_between "$(ask "$trace" memory '.threads | named("allocator").freed_pages')" 1950 2200
	done
}

@test "the kernel's text and trace.dat give the same analyses" {
	assert_same_analyses "$GUEST"/known.{txt,dat} "${ANALYSES[@]}" 'critical-path --comms third'
}

@test "--longest names the waker of a real wait, beside its stack" {
	! guest_is_short || skip "not in the short set"
	guest_result waits
	assert_matches "$(cgreport --longest --comms third --format json "$GUEST/waits.data" |
		jq -r '[.waits[] | select(.stack | test("pipe_read"))][0] | "\(.waker) \(.stack)"')" '^second .*pipe_read'
}

@test "tracepoints given to cgrec -e allow the analyses" {
	! guest_is_short || skip "not in the short set"
	guest_result events
	assert_between "$(ask "$GUEST/events.data" threads '.threads | named("sleeper").blocked_ns')" 1e8 5e9
}

@test "the function graph of ls has trace-cmd's counts and times" {
	! guest_is_short || skip "not in the short set"
	need trace-cmd
	guest_result graph
	trace-cmd report -R "$GUEST/ls.dat" >raw.txt
	assert_equal "$(summary "$GUEST/ls.dat" .calls)" "$(grep -c ' funcgraph_entry:' raw.txt)"

	cgreport --butterfly --format csv "$GUEST/ls.dat" >edges.csv
	assert_equal "$(awk -F, '$2 == "iterate_dir" { n += $3 } END { print n }' edges.csv)" \
		"$(grep -c 'funcgraph_entry:.* func=iterate_dir ' raw.txt)"

	local expected=0 start end
	while read -r start end; do
		expected=$((expected + 0x$end - 0x$start))
	done < <(sed -nE 's/.*funcgraph_exit:.* func=iterate_dir .*calltime=(0x)?(\w+) rettime=(0x)?(\w+).*/\2 \4/p' raw.txt)
	cgreport --format json -s symbol "$GUEST/ls.dat" >table.json
	assert_between "$expected" 1000 1e10
	assert_equal "$(jq '.. | objects | select(.symbol? == "iterate_dir") | .children_period' table.json)" "$expected"
}

@test "the kernel's text of a function graph is understood, and every call is counted" {
	! guest_is_short || skip "not in the short set"
	guest_result graph_text
	assert_equal "$(summary "$GUEST/ls.txt" .calls 2>&1)" "$(grep -cE '\(\)( \{|;)$' "$GUEST/ls.txt")"
}
