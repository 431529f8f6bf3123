#!/usr/bin/env bats
# Events are encoded as perf encodes them.
load record

setup_file() { cc -O0 -g "$SOURCE/tests/front/programs/app.c" -o "$BATS_FILE_TMPDIR/workload"; }

FIELDS='type|config[12]?|precise_ip|pinned|exclude_(user|kernel|hv|host)'

# Both print the fields that are not 0, as sorted "NAME VALUE" lines.
perf_encoding() {
	perf record -vv -B -N --no-bpf-event -o perf.data -e "$1" true 2>&1 |
		sed -E 's/\{ bp_[a-z]+, (config.) \}/\1/; /^sys_perf_event_open/q' |
		awk '/^perf_event_attr:/ { count = 0 } /^  / { line[count++] = $1 " " $2 }
			/^sys_perf_event_open/ { for (i = 0; i < count; i++) print line[i]; exit }' |
		grep -E "^($FIELDS) " | grep -vE ' 0(x0)?$' | sort
}

own_encoding() {
	cgrec -v -N --call-graph none -e "$1" true 2>&1 | sed -n 's/.*: \(type [0-9]\)/\1/p' | sed 's/, /\n/g' |
		awk '{ print $1, (NF > 1 ? $2 : 1) }' | grep -E "^($FIELDS) " | grep -vE ' 0(x0)?$' | sort
}

need_msr() { [[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip "needs the msr PMU"; }

@test "the attributes are those of perf record -vv" {
	need_perf
	need_root
	local event events=(faults:u cs:k task-clock:uD r1a8:pp instructions:G branch-misses:h LLC-load-misses:uk
		software/config=5/u 'software/config=2,config1=0x10,config2=7/' faults/period=7/k '{minor-faults}:u')
	[[ ! -e /sys/bus/event_source/devices/msr/events/tsc ]] || events+=(msr/tsc/ msr/event=0x4/ tsc)
	for event in "${events[@]}"; do
		own_encoding "$event" >ours
		[[ -s ours ]]
		diff <(perf_encoding "$event") ours || fail "for $event"
	done
}

@test "terms name an event and give it a rate of its own" {
	cgrec -q -F 500 --call-graph none -e 'software/config=2,period=10,name=tens/u,cpu-clock:u' ./workload 3000 20
	assert_between "$(cgreport --format script -e tens -F period -S touch | grep -cx ' *10 ')" 299 301
	assert_equal "$(cgreport --format script -e cpu-clock:u -F period -S spin | sort -n | tail -n 1 | xargs)" 2000000
}

@test "the msr PMU is listed and counts, and says that it cannot sample" {
	need_root
	need_msr
	assert_matches "$(cgrec --list-events pmu)" 'msr/tsc/ +kernel PMU'
	cgrec --stat -x ';' -o counts -e '{msr/tsc/,msr/event=0,name=same/}' ./workload 0 30
	assert_between "$(awk -F ';' 'NF > 1 { n[++i] = $1 } END { print n[1] / n[2] }' counts)" 0.99 1.01
	run -125 cgrec -e msr/tsc/ true
	assert_contains "$output" 'cgprof stat'
}

@test "a vendor's names come from libpfm4" {
	need_library PFM
	[[ $(uname -m) == x86_64 ]] || skip "needs libpfm4's tables for x86"
	export LIBPFM_FORCE_PMU=skl
	# Event 0xd1 with mask 8, and 0xc5 with mask 1, in Intel's manual.
	assert_matches "$(own_encoding mem_load_retired.l1_miss:u)" 'config 0x([0-9a-f]*0)?8d1.*exclude_kernel 1'
	assert_matches "$(own_encoding BR_MISP_RETIRED:CONDITIONAL)" 'config 0x([0-9a-f]*0)?1c5'
	run -125 cgrec -e mem_load_retired.no_such_mask true
	assert_contains "$output" 'unknown event'
}

@test "a bad event is refused with what would be right" {
	run -125 cgrec -e softwar/config=1/ true
	assert_contains "$output" "did you mean 'software'"
	run -125 cgrec -e software/event=1/ true
	assert_contains "$output" 'the terms are config,'
	run -125 cgrec -e software/config=1 true
	assert_contains "$output" 'write PMU/TERM=VALUE'
	run -125 cgrec -e '{faults' true
	assert_contains "$output" 'make no group'
	run -125 cgrec -e cpu-clock/period=5/ true
	assert_contains "$output" 'at least 10000'
}

@test "a group is opened as one, and each of its events is sampled" {
	need strace
	strace -qq -o calls -e trace=perf_event_open cgrec -q -e '{cpu-clock,faults/period=1/}:u,minor-faults:u' ./workload 50 30
	grep -E 'COUNT_SW_PAGE_FAULTS,' calls >members
	run -1 grep -E ', -1, [^,]+\) = ' members
	run -1 grep -E 'PAGE_FAULTS_MIN.*, [0-9]+, [^,]+\) = ' calls
	cgreport --group -q -n -s symbol -t , >table
	assert_between "$(awk -F, '/touch/ { print $4 }' table)" 50 52
	assert_between "$(awk -F, '/spin/ { print $2 }' table)" 10 1000
}
