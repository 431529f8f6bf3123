#!/usr/bin/env bats
# Function traces as profiles: self time, exact calls, and what is marked.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common
load trace

TRACE=$BATS_TEST_DIRNAME/traces/graph.txt

setup() {
	common_setup
	need jq
}

folded() { cgreport -q --format folded "$@" | sed 's/_\[k\]//g'; }

edges() { cgreport -q --butterfly --format csv "$@" | awk -F, 'NR > 1 && $3' | sort | xargs; }

@test "self times, with open calls, an interrupt and a task switch" {
	diff - <(folded "$TRACE") <<-'END'
		cat;vfs_read 31
		cat;vfs_read;[interrupt];some_interrupt 2
		cat;vfs_read;[interrupt];some_interrupt;e1000_intr 4
		cat;vfs_read;rw_verify_area 3
		cat;vfs_read;schedule 10
		cat;vfs_read;schedule;[switched out] 100
		cat;vfs_write 3
		cat;vfs_write;rw_verify_area 2
		sh;do_exit 10
		sh;do_exit;dput 7
	END
	assert_equal "$(summary "$TRACE" '[.calls, .events.sys_enter_getpid]')" '[8,1]'
	run -0 cgreport "$TRACE"
	assert_contains "$output" 'no entry in the trace: 1; with no exit: 1'
	assert_matches "$output" '\[e1000\] +\[k\] e1000_intr'
}

@test "every choice of columns gives the same calls" {
	local time='s/^ +10\.[0-9]+ \|  //' task='s/ +(cat|sh)-10. +\| / /' cpu='/=> +(sh|cat)/!s/^ 0\) //'
	local duration='s/\| [ +!][ 0-9.us]{13}\|  /| /' flags='s/(-10. +\|)/\1  d..1 |/' edit
	for edit in "$time" "$task" "$time; $task" "$time; $cpu" "$flags" "$flags; $task" "$duration" "$time; $duration" \
		's/\|   0\)/|        12 us |   0)/' 's/\(\)( \{|;)$/(file=0xffff)\1 \/* ret=0x0 *\//' 's/([a-z_]+\(\))/.\1/' \
		's/\}$/} \/* ret=-11 *\//'; do
		sed -E "$edit" "$TRACE" >variant.txt
		run -1 cmp -s "$TRACE" variant.txt
		assert_equal "$(summary variant.txt .calls 2>&1)" 8
		assert_equal "$(edges variant.txt)" "$(edges "$TRACE")"
	done
}

@test "with no task column, the banners name the threads" {
	sed -E 's/^ +10\.[0-9]+ \|  //; s/ +(cat|sh)-10. +\| / /' "$TRACE" >plain.txt
	assert_contains "$(folded plain.txt)" $'cat;vfs_read 31\n'
	assert_contains "$(folded plain.txt --tid 101)" 'sh;do_exit;dput 7'
}

@test "a graph that names no task still has a command in folded stacks" {
	assert_equal "$(echo ' 0)   2.000 us    |  dput();' | folded -)" '[unknown];dput 2'
}

@test "summing the calls changes no answer" {
	"$BUILD/tests/trace/synthesize" -g -l -n 30000 >graph.txt
	local view
	for view in '--summary --format json' '--format folded' '-s tid,cpu,symbol --format csv'; do
		# shellcheck disable=SC2086 # several words
		cmp <(cgreport -q $view graph.txt) <(cgreport -q $view --time 0,99999 graph.txt)
	done
}

@test "--time takes the part of each call that lies inside it" {
	diff - <(folded "$TRACE" --time 10.000012,10.000045) <<-'END'
		cat;vfs_read 10
		cat;vfs_read;[interrupt];some_interrupt 2
		cat;vfs_read;[interrupt];some_interrupt;e1000_intr 4
		cat;vfs_read;rw_verify_area 2
		cat;vfs_read;schedule 10
		cat;vfs_read;schedule;[switched out] 5
		sh;do_exit 5
	END
	assert_equal "$(summary "$TRACE" .calls --time 10.000012,10.000045)" 4
	assert_equal "$(folded "$TRACE" --time +0.00006,+0.00009)" 'cat;vfs_read;schedule;[switched out] 30'
}

@test "self times over adjacent windows add up to the whole" {
	local cut last=0 sum=0 whole
	"$BUILD/tests/trace/synthesize" -g -l -n 3000 >graph.txt
	self_time() { cgreport -q "$@" graph.txt --format json | jq '.events[0].period'; }
	whole=$(self_time)
	for cut in $(grep -oP '[0-9]+\.[0-9]{6}(?=: )' graph.txt | sort -nu | awk 'NR % 300 == 0') 999999; do
		((sum += $(self_time --time "$last,$cut")))
		last=$cut
	done
	# Each call that a cut divides is rounded to a nanosecond.
	assert_between "$sum" $((whole - 100)) $((whole + 100))
}

@test "callers that the trace never names are marked" {
	sed '/vfs_write/d' "$TRACE" >unnamed.txt
	assert_contains "$(folded unnamed.txt)" 'cat;[entered before the trace];rw_verify_area 2'
}

@test "a loss ends the open calls" {
	sed '/sys_getpid/i CPU:0 [LOST 3 EVENTS]' "$TRACE" >lossy.txt
	assert_contains "$(folded lossy.txt)" 'cat;vfs_read 2'
	assert_equal "$(summary lossy.txt '[.calls, .lost]')" '[8,3]'
}

@test "trace-cmd's report of a graph" {
	sed 's/^/ls-7 [001] 1.00000/' >report.txt <<-'END'
		0: funcgraph_entry:                   |  outer() {
		1: funcgraph_entry:        2.000 us   |    inner();
		9: funcgraph_exit:         9.000 us   |  }
	END
	assert_equal "$(folded report.txt)" $'ls;outer 7\nls;outer;inner 2'
}

@test "addresses are named by --kallsyms, and symbols of another boot are doubted" {
	sed 's/^/ls-7 [001] 1.00000/' >raw.txt <<-'END'
		0: funcgraph_entry: func=0xffffffff81000104 depth=0
		5: funcgraph_exit: func=0xffffffff81000104 calltime=0x1000 rettime=0x2388 overrun=0x0 depth=0
	END
	assert_contains "$(cgreport raw.txt)" --kallsyms
	echo 'ffffffff81000100 T vfs_read' >kallsyms
	assert_equal "$(folded --kallsyms kallsyms raw.txt)" 'ls;vfs_read 5'
	echo 'ffffffff81000000 T elsewhere' >kallsyms
	run -0 --separate-stderr cgreport --kallsyms kallsyms raw.txt
	assert_contains "$stderr" 'from the same boot'
}

@test "--kallsyms is read however it was saved, and what is not understood is reported" {
	need iconv
	local way
	printf 'ls-7 [001] 1.00000%s\n' '0: 0xffffffff81000104 <-0xffffffff81000210' \
		'1: 0xffffffffc0000004 <-0xffffffff81000120' >raw.txt
	printf '%s\n' 'ffffffff81000100 T vfs_read' 'ffffffff81000200 T ksys_read' \
		$'ffffffffc0000000 t ext4_read\t[ext4]' >kallsyms
	folded --kallsyms kallsyms raw.txt >expected
	assert_contains "$(<expected)" 'ksys_read;vfs_read'
	for way in "tr '\n' '\r'" "sed 's/\$/\\r/'" 'iconv -f utf8 -t utf16' "sed '1i# symbols'"; do
		eval "$way" <kallsyms >saved
		folded --kallsyms saved raw.txt 2>&1 | diff expected -
	done
	sed '1i$ sudo cat /proc/kallsyms' kallsyms >saved
	assert_contains "$(folded --kallsyms saved raw.txt 2>&1)" 'line 1 is not understood'
	tr '\n' ' ' <kallsyms >saved
	run -1 cgreport --kallsyms saved raw.txt
	assert_contains "$output" 'no line of the form'
}

@test "the function tracer: exact edges, and stacks from the callers" {
	sed 's/^/ls-7 [001] /' >function.txt <<-'END'
		.... 1.000000: vfs_read <-ksys_read
		.... 1.000002: rw_verify_area+0x4/0x90 <-vfs_read+0x71/0x160
		d.h. 1.000004: tick <-some_vector
		.... 1.000005: ext4_read [ext4] <-vfs_read
		.... 1.000009: rw_verify_area(write=0x0, file=0xff) <-vfs_read
		.... 1.500000: vfs_read <-ksys_read
	END
	assert_equal "$(edges function.txt)" 'ksys_read,vfs_read,2 some_vector,tick,1 vfs_read,ext4_read,1 vfs_read,rw_verify_area,2'
	assert_contains "$(folded function.txt)" 'ls;ksys_read;vfs_read;ext4_read 4'
	assert_contains "$(folded function.txt)" $'ls;ksys_read;vfs_read 2\n'
	assert_contains "$(cgreport function.txt)" 'times are estimates'
}

@test "the Chrome export is a flame chart" {
	cgreport --format chrome "$TRACE" >chrome.json
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "schedule" or .name == "vfs_read") | .dur] | sort' chrome.json)" '[110,150]'
}

# spans FILE [OPTION]...: each call's name, the trace's own timestamp and duration, and its remark.
spans() {
	cgreport -q --format chrome "$@" | jq -r '.traceEvents[] | select(.ph == "X") |
		({timestamp_us: .ts, duration_us: .dur, detail: ""} + .args) as $own |
		"\(.name) \($own.timestamp_us) \($own.duration_us) \($own.detail)" | rtrimstr(" ")'
}

@test "a call keeps its own timestamp and duration, though an interrupt delayed its callee's entry" {
	cat >late.txt <<-'END'
		1.000010 |   0)  a-1  |               |  outer() {
		1.000011 |   0)  a-1  |   0.642 us    |    first();
		1.000011 |   0)  a-1  |   0.200 us    |    second();
		1.000115 |   0)  a-1  | ! 102.817 us  |    late();
		1.000118 |   0)  a-1  |   0.647 us    |    last();
		1.000119 |   0)  a-1  | ! 109.727 us  |  }
		1.000121 |   0)  a-1  |   1.000 us    |  next();
	END
	diff - <(spans late.txt) <<-'END'
		outer 1000010 109.727
		first 1000011 0.642
		second 1000011 0.2
		late 1000115 102.817
		last 1000118 0.647
		next 1000121 1
	END
	assert_equal "$(cgreport --format chrome late.txt | jq -c '[.traceEvents[] | select(.ph == "X") | [.ts, .dur]]')" \
		'[[1000010,109.727],[1000011,0.642],[1000011.642,0.2],[1000015.183,102.817],[1000118,0.647],[1000121,1]]'
}

@test "each call of a public trace is as wide as the text says" {
	local file=$SHARED/corpus/ftrace-text/funcgraph-abstime-proc-flags.txt
	need_shared
	grep -v '^#' "$file" | grep -oP '[0-9.]+(?= us +\|)' | jq . | jq -s 'map(. + 0) | sort' >expected
	cgreport -q --format chrome "$file" | jq '[.traceEvents[] | select(.ph == "X" and .name != "[switched out]") |
		({duration_us: .dur} + .args).duration_us | values + 0] | sort' | diff expected -
}

@test "a time that the trace does not give is not made up" {
	spans "$TRACE" >all
	assert_contains "$(<all)" 'vfs_write null 90 its entry is not in the trace'
	assert_contains "$(<all)" 'do_exit 10000040 null its exit is not in the trace'
	printf ' 1) %s\n' 'outer() {' '  inner();' '}' >order.txt
	assert_equal "$(spans order.txt | cut -d' ' -f1-3 | xargs)" 'outer null null inner null null'
	printf '1.00000%s\n' '1 |  1) outer() {' '2 |  1)   inner();' '7 |  1) }' >stamps.txt
	assert_equal "$(spans stamps.txt | cut -d' ' -f1-3 | xargs)" 'outer 1000001 6 inner 1000002 null'
	echo 'ls-7 [001] .... 1.000000: vfs_read <-ksys_read' >entries.txt
	assert_equal "$(spans entries.txt | cut -d' ' -f1-3 | xargs)" 'ksys_read null null vfs_read 1000000 null'
}

@test "calls that --time cuts are marked, and keep their whole duration" {
	diff - <(spans "$TRACE" --time 10.000012,10.000035) <<-'END'
		vfs_read 10000010 150 --time cuts off its start and its end
		rw_verify_area 10000011 3 --time cuts off its start
		some_interrupt 10000015 6 an interrupt
		e1000_intr 10000016 4
		schedule 10000030 110 --time cuts off its end
	END
}

@test "drawn calls nest, each as wide as its duration and within a microsecond or two of its timestamp" {
	"$BUILD/tests/trace/synthesize" -g -n 3000 >graph.txt
	# shellcheck disable=SC2016 # jq's own
	assert_equal "$(cgreport -q --format chrome graph.txt | jq -c '[.traceEvents[] | select(.ph == "X") |
		{tid, start: (.ts * 1000 | round), width: (.dur * 1000 | round), args}] as $calls | [
		($calls | length > 1000),
		($calls | all(.args.duration_us == null or .args.detail)),
		($calls | all(.args.timestamp_us == null or (.args.timestamp_us * 1000 - .start | fabs) < 2000)),
		($calls | group_by(.tid) | all(reduce .[] as $call ({ends: [], nests: true};
			.ends |= map(select(. > $call.start)) | .nests = (.nests and (.ends | all(. >= $call.start + $call.width))) |
			.ends += [$call.start + $call.width]) | .nests))]')" '[true,true,true,true]'
}
