#!/usr/bin/env bats
# cgrec --stat counts what perf stat counts, and prints it alike.
# shellcheck disable=SC2154 # run sets $stderr
load record

setup_file() { cc -O0 -g "$SOURCE/tests/front/programs/app.c" -o "$BATS_FILE_TMPDIR/workload"; }

# value FILE EVENT: from the output of -x,
value() { awk -F, -v name="$2" '$3 == name { print $1 }' "$1"; }

# faults ARG...: those of user code.
faults() { cgrec --stat -x, -o counts -e faults:u "$@" && value counts faults:u; }

@test "counts equal perf's in the same run" {
	need_perf
	mkfifo go
	sh -c ': >ready; read -r _ <go; ./workload 3000 50; ./workload 2000 50' 3>&- &
	local target=$! events=faults:u,task-clock:u
	wait_until test -e ready
	# The inner tool's command starts the work, and ends once that is over.
	perf stat -x, -o theirs -e $events -p $target -- cgrec --stat -x, -o ours -e $events -p $target -- \
		sh -c "echo >go; exec sleep 100"
	assert_between "$(value ours faults:u)" 5000 5500
	assert_between "$(($(value ours faults:u) - $(value theirs faults:u)))" -20 0
	assert_between "$(awk "BEGIN { print $(value ours task-clock:u) / $(value theirs task-clock:u) }")" 0.98 1.001
}

@test "--per-thread gives each its own counts, the greatest first" {
	local pages pids=()
	for pages in 1000 3000; do
		mkfifo go$pages
		sh -c "printf 'a,\"b' >/proc/self/comm; : >ready$pages; read -r _ <go$pages; ./workload $pages 0" 3>&- &
		pids+=($!)
		wait_until test -e ready$pages
	done
	cgrec --stat --per-thread -x, -o counts -e faults:u -p "${pids[0]},${pids[1]}" -- \
		sh -c 'echo >go1000; echo >go3000; exec sleep 100'
	assert_equal "$(awk -F, '/faults/ { print $1, int($2 / 1000) }' counts)" \
		"a_\"b-${pids[1]} 3"$'\n'"a_\"b-${pids[0]} 1"
}

# The digits and their padding differ from run to run, but not the columns.
shape() { sed -E '/^# started/d; /^$/d; s/[KMG]?\/sec +/rate/; s/[0-9]/ /g; s/ +$//'; }

@test "each layout is perf's" {
	need_perf
	local options
	# Later versions of perf have other columns.
	[[ $(perf --version) == *' 6.1.'* ]] || skip "needs perf 6.1"
	for options in '' '-x,' '-x, -r 2' '-j' '-j -r 2' '-I 10000' '-x, -I 10000' '-j -I 10000'; do
		# shellcheck disable=SC2086 # several words
		LC_ALL=C perf stat $options -o theirs -e task-clock:u,alignment-faults:u,emulation-faults:u ./workload 1 5
		# shellcheck disable=SC2086
		LC_ALL=C cgrec --stat $options -o ours -e task-clock:u,alignment-faults:u,emulation-faults:u ./workload 1 5
		if [[ $options == -[xj]* ]]; then
			diff <(shape <theirs | tr -d ' ') <(shape <ours | tr -d ' ')
		else
			diff <(shape <theirs) <(shape <ours)
		fi
	done
}

@test "children are counted unless -i is given, and nothing before the exec" {
	assert_between "$(($(faults ./workload 4000 0) - $(faults ./workload 0 0)))" 3990 4010
	assert_between "$(faults sh -c './workload 4000 0; exit')" 4000 4400
	assert_between "$(faults -i sh -c './workload 4000 0; exit')" 1 400
}

@test "-r gives the mean and its standard error, and each run starts alike" {
	echo 1000 >pages
	# shellcheck disable=SC2016 # for the inner shell
	cgrec --stat -x, -o counts -r 2 -e faults:u sh -c 'read -r n <pages; echo 9000 >pages; exec ./workload $n 0'
	assert_between "$(value counts faults:u)" 5000 5300
	assert_between "$(cut -s -d, -f4 counts | tr -d %)" 75 80
	(ulimit -Sn 500 && cgrec --stat -n -r 3 grep -hE '^Sig(Blk|Ign)|open files' /proc/self/status /proc/self/limits) >seen
	(ulimit -Sn 500 && grep -hE '^Sig(Blk|Ign)|open files' /proc/self/status /proc/self/limits) >plain
	diff seen <(cat plain plain plain)
}

@test "intervals add up to the whole, as JSON" {
	need jq
	cgrec --stat -j -I 5 -o counts -e 'faults/name=a"b\c/u' ./workload 4000 40
	assert_between "$(jq -s 'map(."counter-value" | tonumber? // 0) | add' counts)" 4000 4200
	assert_between "$(jq -s length counts)" 2 100000
	assert_equal "$(jq -r .event counts | uniq)" 'a"b\c'
}

@test "-D -1 counts from SIGUSR1, and an event that never ran says so" {
	assert_equal "$(faults -D -1 ./workload 100 0)" '<not counted>'
	assert_equal "$(faults -D 100000 ./workload 100 0)" '<not counted>'
	# shellcheck disable=SC2016 # for the inner shell
	cgrec --stat -x, -o counts -e faults:u -D -1 -I 5 sh -c 'kill -USR1 $CGREC_PID
		until grep -q "^[^,]*,[0-9]" counts; do sleep 0.01; done; ./workload 3000 0'
	assert_between "$(awk -F, '{ n += $2 } END { print n }' counts)" 3000 1000000
}

@test "the status is the command's, and the counts come after a signal or a time limit" {
	run -3 cgrec --stat sh -c 'exit 3'
	run -127 cgrec --stat no-such-program
	run -125 cgrec --stat -e no-such-event true
	run -125 cgrec --stat -o /dev/full true
	run -0 --separate-stderr cgrec --stat --timeout 10 sleep 100
	assert_contains "$stderr" 'seconds time elapsed'
	cgrec --stat -r 100 -o counts sh -c 'touch started; exec sleep 100' 3>&- &
	wait_until test -e started
	kill $!
	finish $!
	assert_equal "$status" 143
	assert_contains "$(<counts)" 'seconds time elapsed'
}

@test "a PMU that cannot leave out the kernel says so" {
	[[ -e /sys/bus/event_source/devices/msr/events/tsc ]] || skip "needs the msr PMU"
	run -0 cgrec --stat -v -e msr/tsc/u true
	assert_contains "$output" 'cannot leave out the kernel'
}

@test "a user who may not watch the kernel gets :u, and no false zero" {
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs kernel.perf_event_paranoid=2"
	as_user cgrec --stat -x, -o counts ./workload 1000 0
	assert_between "$(value counts page-faults:u)" 1000 1200
	assert_equal "$(value counts context-switches)" '<not counted>'
	run -125 as_user cgrec --stat -e faults:k true
	assert_contains "$output" 'perf_event_paranoid=1'
}
