#!/usr/bin/env bats
# The analyses of a written trace, whose every number can be worked out by hand.
load ../support/common
load trace

TRACE=$BATS_TEST_DIRNAME/traces/request.txt

setup() {
	common_setup
	need jq
}

# thread_times NAME [OPTION]...: a thread's running, runnable, blocked and unknown microseconds.
thread_times() {
	ask "${trace:-$TRACE}" threads ".threads | named(\"$1\") |
		[.running_ns, .runnable_ns, .blocked_ns, .unknown_ns] | map(. / 1000)" "${@:2}"
}

@test "threads: states, system calls and wake-up latency" {
	assert_equal "$(thread_times client)" '[3000,2000,5000,0]'
	assert_equal "$(thread_times 'db: writer')" '[5800,200,3000,0]'
	assert_equal "$(thread_times hog)" '[2200,2200,0,0]'
	assert_equal "$(ask "$TRACE" threads '.threads[0] | [.uninterruptible_ns, .syscall_ns, .runs]')" '[3000000,3800000,2]'
	assert_equal "$(ask "$TRACE" threads '.worst_wakeups[0] | [.comm, .latency_ns, .woken_ns, .previous_comm]')" \
		'["client",2000000,50006000000,"hog"]'
}

@test "cpus: time divides without remainder; frequency; who ran when" {
	assert_equal "$(ask "$TRACE" cpus '[.cpus[] | [.threads_ns, .idle_ns, .irq_ns, .softirq_ns] | map(. / 1000)]')" \
		'[[5200,4600,0,200],[5800,3100,1100,0]]'
	assert_equal "$(ask "$TRACE" cpus '[.cpus[].mean_mhz]')" '[1250,null]'
	assert_equal "$(ask "$TRACE" cpus '[.schedule[] | select(.cpu == 0) | .comm] | join(" ")')" 'client <idle> hog client'
	run -0 cgreport --analysis cpus "$TRACE"
	assert_matches "$output" '0  B{7}b\.{33}cC{16}B{14}'
}

@test "syscalls: names, errors and latency" {
	assert_equal "$(ask "$TRACE" syscalls '[.syscalls[] | [.name, .calls, .errors, .max_ns / 1000]]')" \
		'[["read",1,0,7200],["write",1,0,3800],["openat",1,1,10]]'
	assert_equal "$(ask "$TRACE" syscalls '[.distribution[] | select(.name == "openat") | .from_ns, .below_ns, .count]')" \
		'[8000,16000,1]'
}

@test "syscalls: a 32-bit program among 64-bit ones gets no names from their table" {
	local native compat arch number
	for arch in '0 1 257 9 202 231,3 4 295 192 243,i386' '63 64 56 222 98 94,3 4 322 192 983045,arm'; do
		IFS=, read -r native compat arch <<<"$arch"
		{
			for number in $native $native $native; do echo "sh-1 [000] 1.000000: sys_enter: NR $number (0, 0)"; done
			for number in $compat; do echo "old-2 [001] 1.000000: sys_enter: NR $number (0, 0)"; done
		} >calls.txt
		assert_equal "$(ask calls.txt syscalls '[.syscalls[].name] | sort | join(" ")' --tid 1)" 'exit_group futex mmap openat read write'
		assert_equal "$(ask calls.txt syscalls '[.syscalls[].name | ltrimstr("syscall_") | tonumber] | sort' --tid 2)" \
			"$(jq -cs sort <<<"$compat")"
		assert_contains "$(cgreport --analysis syscalls calls.txt 2>&1)" "--arch $arch and --tid"
		assert_contains "$(ask calls.txt syscalls '[.syscalls[].name]' --tid 2 --arch "$arch")" mmap2
	done
}

# calls TID 'NUMBER ARGUMENT [RESULT [NUMBER AT THE EXIT]]'...
calls() {
	local call number argument result back
	for call in "${@:2}"; do
		read -r number argument result back <<<"$call"
		echo "p-$1 [000] 1.000000: sys_enter: NR $number (0, $argument, 0, 0, 0, 0)"
		echo "p-$1 [000] 1.000000: sys_exit: NR ${back:-$number} = ${result:-0}"
	done
}

@test "syscalls: arguments tell a program's word size, also across an exec" {
	local wide=7ffe0babe8fc narrow=ffd3a21c
	{
		calls 1 "0 $wide" "1 $wide" "257 $wide" '3 0' "281 $wide" '3 0' "9 $wide" "281 $wide" '3 0'
		# time() and read(), which the 64-bit table would call rt_sigaction and close.
		calls 2 "13 $narrow" "13 $narrow" "3 $narrow"
		calls 3 "13 $wide" "59 $wide 0 11" "13 $narrow"
		calls 4 "13 $narrow" "11 $narrow 0 59" '12 0 94000000000000' "13 $wide"
		calls 5 '3 0' "59 $wide -2" '3 0' "59 $wide" '12 0' "9 $wide"
	} >calls.txt
	names() { ask calls.txt syscalls '[.threads[] | "\(.name) \(.calls)"] | sort | join(", ")' --tid "$@"; }
	assert_equal "$(names 1)" 'close 3, epoll_pwait 2, mmap 1, openat 1, read 1, write 1'
	assert_equal "$(names 2)" 'syscall_13 2, syscall_3 1'
	assert_equal "$(names 3)" 'execve 1, rt_sigaction 1, syscall_13 1'
	assert_equal "$(names 3 --arch i386)" 'syscall_13 1, syscall_59 1, time 1'
	assert_equal "$(names 4)" 'rt_sigaction 1, syscall_11 1, syscall_12 1, syscall_13 1'
	assert_equal "$(names 5)" 'brk 1, close 2, execve 2, mmap 1'
	printf 'p-6 [000] 1.000000: sys_enter: id=13 args=ARRAY[%s1c, a2, d3, ff, 00, 00, 00, 00]\n' "$(printf '00, %.0s' {1..40})" >>calls.txt
	assert_equal "$(names 6)" 'syscall_13 1'
}

@test "syscalls: each architecture's numbers, given or guessed" {
	local arch numbers number
	for arch in 'x86_64 0 257 9 202' 'i386 3 295 192 243' 'arm64 63 56 222 98' 'arm 3 322 192 983045'; do
		read -r arch numbers <<<"$arch"
		for number in $numbers; do
			echo "sh-1 [000] 1.000000: sys_enter: NR $number (0, 0)"
		done >calls.txt
		run -0 --separate-stderr cgreport --analysis syscalls --format csv calls.txt
		assert_matches "$output" 'read,1.*openat,1.*mmap2?,1'
		# shellcheck disable=SC2154 # run sets it
		assert_contains "$stderr" "fit $arch best"
	done
	assert_equal "$(ask calls.txt syscalls '[.syscalls[].name][:2]' --arch x86_64)" '["close","execveat"]'
	run -2 cgreport --analysis syscalls --arch vax calls.txt
}

@test "io: bytes by thread, and a disk's throughput, depth and latency" {
	assert_equal "$(ask "$TRACE" io '[.threads[] | [.comm, .read_bytes, .written_bytes, .disk_written_bytes]]')" \
		'[["db: writer",0,8192,8192],["client",512,0,0]]'
	assert_equal "$(ask "$TRACE" io '.disks[0] | [.disk, .writes, .written_bytes, .bytes_per_second]')" '["8:0",2,8192,819200]'
	assert_equal "$(ask "$TRACE" io '.queues[0] | [.busy_percent, .mean_depth, .max_depth, .mean_queued_ns, .mean_ns]')" \
		'[32,0.6,2,200000,3000000]'
	assert_equal "$(ask "$TRACE" io '[.over_time[].written_bytes] | add')" 8192
}

@test "io: requeued, partly completed and flush requests count once" {
	sed 's/^/dd-7 [000] 1.00000/' >disk.txt <<-'END'
		0: block_rq_issue: 8,0 R 8192 () 16 + 16 [dd]
		1: block_rq_requeue: 8,0 R () 16 + 16 [0]
		2: block_rq_issue: 8,0 R 8192 () 16 + 16 be,0,4 [dd]
		3: block_rq_complete: 8,0 R () 16 + 8 [0]
		5: block_rq_complete: 8,0 R () 24 + 8 [0]
		6: block_rq_issue: 8,0 FF 0 () 0 + 0 [dd]
		7: block_rq_complete: 8,0 FF () 18446744073709551615 + 0 [0]
	END
	assert_equal "$(ask disk.txt io '[.threads[0].disk_read_bytes, (.disks[0] | .reads, .others, .read_bytes),
		(.queues[0] | .max_depth, .max_ns)]')" '[8192,1,1,8192,1,3000]'
}

@test "memory: pages by order, without failed allocations" {
	assert_equal "$(ask "$TRACE" memory '.threads[0] | [.allocated_pages, .freed_pages, .net_pages, .peak_bytes]')" '[8,2,6,32768]'
	assert_equal "$(ask "$TRACE" memory '[.over_time[].net_pages]')" '[8,6]'
}

@test "critical-path: through the waker to its disk, end to end" {
	assert_equal "$(ask "$TRACE" critical-path '[.steps[] | "\(.tid) \(.what) \(.duration_ns / 1000)"] | join(", ")' --tid 100)" \
		'100 running 1000, 101 running 1000, 101 disk 3000, 101 runnable 200, 101 running 800, 100 runnable 2000, 100 running 2000'
	run -0 cgreport --analysis critical-path --comms client "$TRACE"
	assert_contains "$output" '30.0%  3.00 ms      waited for a disk, in write'
	run -2 cgreport --analysis critical-path "$TRACE"
	assert_contains "$output" --tid
	run -1 cgreport --analysis critical-path --tid 100,101 "$TRACE"
	assert_contains "$output" 'pick one with --tid: 100, 101'
}

@test "critical-path: who held the CPU that a thread waited for" {
	local holders='[.holders[] | "\(.waiting_tid) \(.comm) \(.total_ns / 1000)"] | join(", ")'
	assert_equal "$(ask "$TRACE" critical-path "$holders" --tid 100)" '100 hog 2000, 101 <idle> 200'
	assert_equal "$(ask "$TRACE" critical-path "$holders" --tid 100 --time 50.007,50.009)" '100 hog 1000'
	assert_contains "$(cgreport --analysis critical-path --tid 100 "$TRACE")" 'waited for a CPU, held by hog (103)'
	assert_contains "$(cgreport --format chrome --tid 100 "$TRACE")" 'CPU 0 was held by hog (103)'
	# It is preempted on one CPU, and goes on on another, which was idle.
	cat >moved.txt <<-'END'
		<idle>-0 [000] 1.000000: sched_switch: swapper:0 [120] R ==> a:1 [120]
		c-3 [001] 1.000000: sched_switch: c:3 [120] S ==> swapper:0 [120]
		a-1 [000] 1.000010: sched_switch: a:1 [120] R ==> b:2 [120]
		b-2 [000] 1.000040: sched_switch: b:2 [120] S ==> d:4 [120]
		<idle>-0 [001] 1.000050: sched_switch: swapper:0 [120] R ==> a:1 [120]
		a-1 [001] 1.000055: sched_wakeup: b:2 [120] CPU:000
		a-1 [001] 1.000060: sched_switch: a:1 [120] S ==> swapper:0 [120]
	END
	assert_equal "$(ask moved.txt critical-path "$holders" --tid 1)" '1 b 30, 1 d 10'
	assert_contains "$(cgreport --analysis critical-path --tid 1 moved.txt)" 'held longest by b (2)'
}

@test "critical-path: timers and the network label a wait" {
	local vector
	for vector in '1 timer' '3 network' '6 interrupt'; do
		sed -e '/block_rq_complete/d' -e "s/irq_handler_entry.*/softirq_entry: vec=${vector% *}/" "$TRACE" >other.txt
		assert_equal "$(ask other.txt critical-path '.steps[2].what' --tid 100)" "${vector#* }"
	done
}

@test "the filters of time, CPU and thread" {
	assert_equal "$(thread_times client --time 50.0005,50.007)" '[500,1000,5000,0]'
	assert_equal "$(thread_times client --time 0%-50%)" '[1000,0,4000,0]'
	assert_equal "$(ask "$TRACE" threads '[.threads[].tid]' --cpu 1)" '[101]'
	assert_equal "$(ask "$TRACE" syscalls '[.syscalls[].name]' --tid 101)" '["write"]'
	assert_equal "$(ask "$TRACE" io '.disks[0].writes' --comms client)" 0
	run -0 cgreport --analysis threads --comms clint "$TRACE"
	assert_contains "$output" "did you mean 'client'?"
}

@test "a window starts with the state that it finds" {
	local window=(--time '50.0042,50.0048')
	assert_equal "$(ask "$TRACE" io '.queues[0] | [.busy_percent, .mean_depth, .max_depth]' "${window[@]}")" '[100,1.83,2]'
	assert_equal "$(ask "$TRACE" io '.queues[0] | [.mean_depth, .max_depth]' --time 50.002,50.003)" '[2,2]'
	assert_equal "$(ask "$TRACE" cpus '[.cpus[0].mean_mhz, .interrupts[][]]' "${window[@]}")" '[1000,"irq 30 disk",0,600000,600000]'
	assert_equal "$(ask "$TRACE" syscalls '[.syscalls[] | .name, .calls, .total_ns]' "${window[@]}")" '["read",0,600000,"write",0,600000]'
	cgreport --format chrome "${window[@]}" "$TRACE" >chrome.json
	assert_equal "$(jq -c '[.traceEvents[] | select(.ph == "C" and (.name | test("frequency|flight"))) | [.ts, .args[]]]' chrome.json)" \
		'[[50004200,1000000],[50004200,2],[50004700,1]]'
	assert_equal "$(jq -c '.traceEvents[] | select(.name == "irq 30 disk") | [.ts, .dur]' chrome.json)" '[50004200,600]'
}

@test "a window outside the trace is an error that gives the trace's times" {
	for window in 1,2 60,70; do
		run -1 cgreport --analysis io --time "$window" "$TRACE"
		assert_contains "$output" "which is from 50.000000 to 50.010000"
	done
	run -0 cgreport --analysis io --time +0.001,+0.002 "$TRACE"
}

# figures FILE PATTERN WINDOW...: sums, over the windows, each figure whose key matches.
figures() {
	local window analysis
	for window in "${@:3}"; do
		for analysis in "${ANALYSES[@]}"; do
			cgreport -q --analysis "$analysis" --format json --time "$window" "$1" |
				jq --arg analysis "$analysis" '{($analysis): del(.schedule, .over_time, .worst_wakeups)}'
		done
	done | jq -rs --arg keys "^($2)\$" '[.[] | to_entries[] | .key as $analysis | .value | to_entries[] | .key as $table |
		.value | arrays[] | objects | ([$analysis, $table, .tid, .cpu, .name, .disk, .khz, .from_ns] | tojson) as $row |
		to_entries[] | select((.key | test($keys)) and .value > 0) | .key = "\($row) \(.key)"] |
		group_by(.key)[] | "\(.[0].key) \(map(.value) | add)"'
}

@test "times and counts over adjacent windows add up to those of the whole" {
	local times='(running|runnable|blocked|uninterruptible|unknown|syscall|threads|idle|irq|softirq|total)_ns'
	local counts='runs|wakeups|switches|count|calls|errors|reads|writes|(disk_)?(read|written)_bytes|(allocated|freed)_pages'
	local cut last=0 touching=() apart=()
	"$BUILD/tests/trace/synthesize" -l -n 3000 >machine.txt
	for cut in $(grep -oP '[0-9]+\.[0-9]{6}(?=: )' machine.txt | sort -nu | awk 'NR == 400 || NR == 403 || NR == 1201') 999999.000000; do
		touching+=("$last,$cut")
		apart+=("$last,$(printf '%s' $((10#${cut/./} - 1)) | sed -E 's/.{6}$/.&/')")
		last=$cut
	done
	assert_equal "${#touching[@]}" 4
	figures machine.txt "$times" 0,999999 >whole
	assert_matches "$(<whole)" 'idle_ns.*interrupts.*syscalls.*blocked_ns'
	figures machine.txt "$times" "${touching[@]}" | diff whole -
	figures machine.txt "$counts" 0,999999 >whole
	assert_matches "$(<whole)" 'switches.*written_bytes.*allocated_pages.*calls.*runs'
	figures machine.txt "$counts" "${apart[@]}" | diff whole -
}

@test "--comms takes all that a thread did under earlier names, and nothing of one that left the name" {
	sed 's/^/x-7 [000] 1.00000/' >renamed.txt <<-'END'
		0: sched_wakeup: comm=sh pid=7 prio=120 target_cpu=000
		1: block_rq_insert: 8,0 W 4096 () 16 + 8 [x]
		3: block_rq_issue: 8,0 W 4096 () 16 + 8 [x]
		6: block_rq_complete: 8,0 W () 16 + 8 [0]
		7: sched_process_exit: comm=dd pid=7 prio=120
	END
	local query='[(.disks[0] | .writes, .written_bytes), (.queues[0] | .mean_queued_ns, .max_ns),
		([.over_time[].written_bytes] | add)]'
	assert_equal "$(ask renamed.txt io "$query" --comms dd)" '[1,4096,2000,3000,4096]'
	assert_equal "$(ask renamed.txt io "$query" --comms sh)" '[0,0,null,null,0]'
	assert_equal "$(summary renamed.txt '[.events[]] | add' --comms dd)" 5
	assert_equal "$(summary renamed.txt .events --comms sh)" '{}'
}

@test "times beyond the limit give no negative length" {
	sed -e 's/ 50\.0/ 9000000000.0/' -e '/softirq_entry/i CPU:0 [LOST 7 EVENTS]' "$TRACE" >late.txt
	cgreport --format chrome -o late.json late.txt
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "gap") | .dur]' late.json)" '[0]'
}

@test "states across lost events are unknown" {
	local trace=lossy.txt mark
	for mark in 'CPU:0 [LOST 7 EVENTS]' 'CPU:0 [7 EVENTS DROPPED]'; do
		sed "/softirq_entry/i $mark" "$TRACE" >$trace
		assert_equal "$(thread_times client)" '[3000,2000,0,5000]'
		# It was seen running on the other CPU, but its wait may have ended unseen.
		assert_equal "$(thread_times 'db: writer')" '[5800,0,0,3200]'
		assert_equal "$(ask $trace threads '[.lost, .complete]')" '[7,false]'
		assert_equal "$(ask $trace cpus '.cpus[0].unknown_ns')" 4500000
		assert_equal "$(ask $trace syscalls '.syscalls[] | select(.name == "read") | .max_ns')" null
		assert_equal "$(ask $trace critical-path '.steps[1].what' --tid 100)" unknown
	done
	run -0 cgreport $trace
	assert_contains "$output" 'Lost: 7 events'
}

@test "a missing switch is not guessed over" {
	local trace=partial.txt
	sed '/50.005200/d' "$TRACE" >$trace
	assert_equal "$(thread_times 'db: writer')" '[5700,0,3000,300]'
	assert_contains "$(ask $trace threads .notes)" 'Some task switches are missing'
}

@test "the overview lists the analyses, and one that lacks events says how to record them" {
	grep sched_ "$TRACE" >sched.txt
	run -0 cgreport sched.txt
	assert_contains "$output" '# Trace: 13 events, 3 threads, 2 CPUs'
	assert_matches "$output" 'memory +\(lacks mm_page_alloc, mm_page_free: cgrec --trace memory\)'
	run -1 cgreport --analysis syscalls sched.txt
	assert_contains "$output" "sys_enter and sys_exit; record them with 'cgrec --trace syscalls -- COMMAND'"
	echo 'main;work 3' >stacks.folded
	run -1 cgreport --analysis threads stacks.folded
	assert_contains "$output" sched_switch
	run -2 cgreport --analysis thread sched.txt
	assert_contains "$output" "did you mean 'threads'"
}

@test "CSV holds one table, which --table picks" {
	run -0 --separate-stderr cgreport --analysis threads --format csv "$TRACE"
	assert_matches "${lines[1]}" '^101,db: writer,,5800000,200000,3000000,'
	assert_contains "$stderr" 'wakeup_latency, worst_wakeups'
	run -0 cgreport --analysis threads --format csv --table worst_wakeups "$TRACE"
	assert_equal "${lines[1]}" '2000000,100,client,50006000000,0,hog,103'
}

@test "hostile names stay text" {
	sed 's/hog/=h\x1b[2J"\xff/g' "$TRACE" >hostile.txt
	assert_lacks "$(cgreport --analysis cpus hostile.txt)" $'\e'
	assert_contains "$(cgreport -q --analysis threads --format csv hostile.txt)" "\"'=h\\x1b[2J\"\"\\xff\""
	assert_equal "$(ask hostile.txt threads '.threads | length')" 3
}

@test "the Chrome export has the analyses as tracks" {
	cgreport --format chrome --tid 100 "$TRACE" >chrome.json
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "disk" or .name == "runnable") | .dur] | unique' chrome.json)" '[200,2000,3000]'
	cgreport -o page.html "$TRACE"
	grep -q 'woken by db: writer' page.html
}

@test "a simulated machine: running time equals a plain sum over its switches" {
	"$BUILD/tests/trace/synthesize" -n 20000 >machine.txt
	awk '{ match($0, /\[[0-9][0-9][0-9]\]/); cpu = substr($0, RSTART, RLENGTH)
	       match($0, /[0-9]+\.[0-9]+: /); now = substr($0, RSTART, RLENGTH - 2); sub(/\./, "", now) }
	     /sched_switch/ { sum[tid[cpu]] += now - since[cpu]; since[cpu] = now
	                      tid[cpu] = substr($(NF - 1), 10) }
	     END { for (cpu in tid) sum[tid[cpu]] += now - since[cpu]
	           for (t in sum) if (t + 0) print t, sum[t] }' machine.txt | sort >expected
	ask machine.txt threads '.threads[] | "\(.tid) \(.running_ns / 1000)"' | sort | diff expected -
	# shellcheck disable=SC2016 # jq's own
	assert_equal "$(ask machine.txt critical-path '(.end_ns - .start_ns) as $all |
		[([.steps[].duration_ns] | add) == $all, .chain[0].total_ns == $all, (.steps | length) > 500,
		([.holders[].total_ns] | add) == (.totals[] | select(.what == "runnable") | .total_ns)]' --tid 100)" '[true,true,true,true]'
}

@test "events that outlast sched_switch do not put the whole trace in doubt" {
	local switch='sched_switch: a:1 [120] S ==> b:2 [120]'
	printf '%s\n' "a-1 [000] 1.000000: $switch" 'c-3 [000] 1.000010: sys_exit: NR 0 = 0' >late.txt
	run -0 cgreport --analysis threads late.txt
	[[ $output != *'switches are missing'* ]]
	echo "a-1 [000] 1.000020: $switch" >>late.txt
	assert_contains "$(cgreport --analysis threads late.txt)" 'switches are missing'
}
