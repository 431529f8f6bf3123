#!/usr/bin/env bats
# Every spelling of a text trace gives the same answers, and damage is reported by line.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common
load trace

TRACE=$BATS_TEST_DIRNAME/traces/request.txt

setup() {
	common_setup
	need jq
}

# same_after SED-SCRIPT: the edit changes the trace, and no analysis, and brings no warning.
same_after() {
	sed -E "$1" "$TRACE" >variant.txt
	! cmp -s "$TRACE" variant.txt || fail "the edit changed nothing: $1" || return
	assert_equal "$(cgreport variant.txt 2>&1 >/dev/null)" '' || return
	assert_same_analyses "$TRACE" variant.txt cpus syscalls io memory 'critical-path --tid 100'
}

@test "any flag columns, and any alignment" {
	same_after 's/(\] [d.]...) /\1. /'
	same_after 's/\] [d.]... /] /'
	same_after 's/^ +//; s/ +/ /g'
	same_after 's/\[00(.)\] ([d.]...)/\1\2/'
	same_after 's/\[00(.)\] ([d.]...) +50\.0+([0-9]+):/\1\2 50000\3us+:/; s/50000([0-9]{3}us)/50000\1/; s/50000([0-9]{4}us)/5000\1/; s/50000(10000us)/500\1/; s/500000us/50000000us/'
	same_after 's/(50\.[0-9]{6}):/\1499:/'
	local raw='s/\] d.h. /]-0x9 /; s/\] [d.].s. /]-0x11 /; s/\] [d.]... /]-0x1 /'
	same_after "$raw"
	same_after "$raw; s/\[00(.)\]-/\1-/"
	same_after '/^ /s/^/instance: /'
}

@test "a TGID column gives the processes" {
	same_after 's/ \[00/ (-----) [00/'
	sed -E '/-10[03] /s/ \[00/ (     99) [00/' "$TRACE" >tgid.txt
	assert_equal "$(ask tgid.txt threads '[.threads[].tid]' --pid 99)" '[100,103]'
	assert_contains "$(ask "$TRACE" threads .notes --pid 100)" 'main thread alone'
}

@test "task names with spaces, dashes, digits, brackets and parentheses" {
	sed 's/hog/a-1 [002] (3) b/g' "$TRACE" >names.txt
	assert_equal "$(ask names.txt threads '.threads[2] | [.comm, .running_ns]')" '["a-1 [002] (3) b",2200000]'
	same_after 's/^ *(client|hog)-/<...>-/'
}

@test "a task's name may start like a comment" {
	sed 's/hog/# hog/g; s/^ *//' "$TRACE" >names.txt
	assert_equal "$(ask names.txt threads '.threads[2] | [.comm, .running_ns]')" '["# hog",2200000]'
	assert_equal "$(summary names.txt .events 2>&1)" "$(summary "$TRACE" .events)"
}

@test "no line is left out without a word" {
	local line
	for line in '$ cat trace' '   # hog-101 [00' '<html>' '</script>' 'done-7 [00'; do
		sed "9i\\$line" "$TRACE" >odd.txt
		run -0 --separate-stderr summary odd.txt .events
		assert_equal "$output" "$(summary "$TRACE" .events)"
		assert_contains "$stderr" 'line 9 is not understood'
	done
	printf '%s\n' 'ls-7 [001] 1.000000: tracing_mark_write: two' lines >marks.txt
	assert_contains "$(cgreport marks.txt)" 'above them: 1, from line 2'
}

@test "each spelling of the scheduler's events" {
	local fields='prev_comm=(.*) prev_pid=(.*) prev_prio=120 prev_state=(.).* next_comm=(.*) next_pid=(.*) next_prio=120'
	same_after "s/$fields/\1:\2 [120] \3 ==> \4:\5 [120]/; s/comm=(.*) pid=(.*) prio=.*/\1:\2 [120] success=1 CPU:000/"
	same_after 's/comm=([^=]*) pid=(.*) prio=.*/\1:\2 [120]<CANT FIND FIELD success> CPU:000/'
	same_after "s/$fields/task \1:\2 [120] (\3) ==> \4:\5 [120]/"
	same_after 's/=R\+ ==>/=4096/; s/=R ==>/=0/; s/=S ==>/=1/; s/=D ==>/=130/; s/=Z ==>/=32/'
	same_after "s/$fields/\2:120:\3 ==> \5:120: \4/"
	same_after "s/sched_switch: $fields/ \2:120:\3 ==> [000] \5:120:R \4/"
}

@test "each spelling of system calls and disk requests" {
	same_after 's/sys_enter: NR 0 /sys_read/; s/sys_enter: NR 1 /sys_write/; s/sys_enter: NR 257 /sys_openat/
		s/sys_exit: NR 0 = 512/sys_read -> 0x200/; s/sys_exit: NR 1 = 8192/sys_exit_write: 0x2000/
		s/sys_exit: NR 257 = -2/sys_openat -> 0xfffffffe/'
	same_after 's/NR ([0-9]+) = /id=\1 ret=/; s/NR ([0-9]+) .*/id=\1 args=ARRAY[00]/
		s/8,0 WS.*\(\) (.*) \+ 8.*/dev=8388608 sector=\1 nr_sector=8 rwbs=WS cmd=/'
	# With both families on, a call counts once.
	same_after '/sys_enter: NR 0 /{p; s/sys_enter: NR 0 /sys_read/}; /sys_exit: NR 0 /{p; s/sys_exit:.*/sys_read -> 0x200/}'
}

@test "line ends, preambles and wrappers" {
	same_after 's/$/\r/'
	same_after 'N; s/\n/\r/'
	same_after 's/$/\\n\\/'
	same_after '/^#/d'
	same_after '1i capturing trace... done\nTRACE:'
	same_after '1i version = 6\nCPU 3 is empty\ncpus=4'
	same_after '/sched_waking/a \ => try_to_wake_up\n => wake_up_q'
	same_after '/^#/d; /^ /a \\t=> try_to_wake_up\n\t=> wake_up_q'
	gzip -c "$TRACE" | cgreport --analysis cpus - | cmp - <(cgreport --analysis cpus "$TRACE")
}

@test "a systrace page, and the compressed output of atrace" {
	# shellcheck disable=SC2016 # sed's own
	same_after '1i <!DOCTYPE html>\n<title>Android System Trace</title>\n<script>\nf() {\n}\n</script>\n<script>
		$a \  </script>\n<script>\n{"traceEvents": []}\n</script>\n</html>'
	need python3
	{
		printf 'capturing trace... done\nTRACE:\n'
		python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.compress(sys.stdin.buffer.read()))' <"$TRACE"
	} >packed.trace
	assert_same_analyses "$TRACE" packed.trace
}

@test "an event's name may start with a digit" {
	echo 'ls-7 [001] 1.000000: 9p_client_req: tag 0' >9p.txt
	assert_equal "$(summary 9p.txt .events 2>&1)" '{"9p_client_req":1}'
}

@test "lines in any order, also beyond what memory holds" {
	"$BUILD/tests/trace/synthesize" -n 150000 | awk '{ match($0, /[0-9]+\.[0-9]+: /) }
		!seen[substr($0, RSTART, RLENGTH)]++' >sorted.txt
	shuf --random-source=sorted.txt sorted.txt >shuffled.txt
	assert_same_analyses sorted.txt shuffled.txt threads
	TMPDIR=/no/such/folder cgreport --analysis threads --format json shuffled.txt | cmp - left.json
}

@test "a cut last line is left out wherever that could mislead" {
	local whole cut
	whole=$(<"$TRACE")
	for cut in 15 16 40 95 110 130; do
		printf %s "${whole:0:${#whole}-cut}" >cut.txt
		run -0 --separate-stderr summary cut.txt .events.sched_switch
		assert_equal "$output" 8
		assert_contains "$stderr" "line $(wc -l <"$TRACE") is not understood, or was cut short"
	done
	printf %s "$whole" >unended.txt
	assert_equal "$(summary unended.txt .events.sched_switch 2>&1)" 9
}

@test "damaged lines are reported by number" {
	sed -e '7s/.*/\x01 garbage/' -e '12s/next_pid=/next_pod=/' "$TRACE" >damaged.txt
	run -0 --separate-stderr cgreport --analysis threads damaged.txt
	assert_contains "$stderr" 'line 7 is not understood'
	assert_contains "$stderr" 'line 12 has fields that are not understood'
	assert_contains "$output" client
}

@test "an overwritten buffer: the count of the header, and CPUs that start late" {
	sed -e '1a # entries-in-buffer/entries-written: 30/42   #P:2' -e '/\[000\].* 50.00[01]/d' \
		-e '/softirq_entry/i ##### CPU 0 buffer started ####' "$TRACE" >late.txt
	assert_equal "$(summary late.txt .lost)" 12
	assert_equal "$(ask late.txt threads '.threads | named("db: writer") | [.blocked_ns, .unknown_ns]')" '[0,3200000]'
}

@test "perf script is not taken for a trace" {
	printf '%s [000] 1.000001: cycles: ffff foo (bar)\n' 'ls 12' ':-1    -1' 'ls 12' >script.txt
	assert_equal "$(summary script.txt '[.samples, .events]')" '[3,{}]'
}

@test "a view of stacks says that a trace of events has none" {
	assert_contains "$(cgreport --format folded "$TRACE" 2>&1)" 'see --analysis'
}

@test "a trace with no events says so" {
	head -2 "$TRACE" >empty.txt
	run -1 cgreport empty.txt
	assert_contains "$output" 'holds no events'
}

@test "the public traces give their known counts, with no warning" {
	need_shared
	need_library TRACEEVENT
	need_library ZSTD
	local path fact value count=0
	while read -r path fact value; do
		assert_equal "$(summary "$SHARED/corpus/$path" ".events + {calls} | .$fact" 2>&1)" "$value"
		((++count))
	done < <(awk -F'\t' '$2 == "ftrace-text" || $2 == "trace-dat" { print $1, $8, $9 }' "$SHARED/corpus/MANIFEST.tsv")
	assert_between $count 18 999
	assert_same_analyses "$SHARED"/corpus/{ftrace-text/report-plugin-sched.txt,trace-dat/arm64-sched-v6.dat} threads cpus
}
