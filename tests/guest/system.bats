#!/usr/bin/env bats
# The whole system, tracepoints, and the kernel's settings.
# guests: amd64 arm64 armhf
# short: amd64
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest

setup_file() {
	guest_prepare
	guest_cc -O2 -g -pthread "$SOURCE/tests/record/programs/workload.c" -o first
	cp first second
	guest_cc "$SOURCE/tests/record/programs/as_nobody.c" -o as_nobody
	guest_cc -O2 -g -pthread -static "$SOURCE/tests/record/programs/workload.c" -o boxed
	guest_boot <<-'END'
		cp first second as_nobody /usr/local/bin
		mkdir -p /box /tmp/run
		cp boxed /box
		mkdir /sys/fs/cgroup/box
		chmod a+rwx /tmp/run
		here=$PWD
		as_user() { (cd /tmp/run; HOME=/tmp/run as_nobody "$@"); }
		record() {
			name=$1
			shift
			step $name cgrec -o /tmp/$name.data "$@"
			cp /tmp/$name.data $here
		}
		in_box() {
			sh -c "echo 0 >/sys/fs/cgroup/box/cgroup.procs
				exec unshare -m -p -f chroot /box /boxed $*"
		}

		# Half of the work is in a process that already runs, and a fifth in a container.
		(cd /tmp/run; first later 1000) &
		(while [ ! -e /tmp/run/go ]; do sleep 0.1; done; in_box split 800) &
		while [ ! -e /tmp/run/tid ]; do sleep 0.1; done
		(while [ ! -e /tmp/all.data ]; do sleep 0.1; done; touch /tmp/run/go; second split 1200
			while pidof first boxed >/dev/null; do sleep 0.3; done; sleep 1; touch /tmp/over) &
		record all -a -F 499 -- sh -c 'while [ ! -e /tmp/over ]; do sleep 0.3; done'

		record cpu -C 1 -F 199 -- \
			sh -c 'taskset 1 first split 400 & taskset 2 second split 400; wait'
		step no_controller cgrec -G box -o /tmp/none.data true
		echo +pids >/sys/fs/cgroup/cgroup.subtree_control
		(while [ ! -e /tmp/group.data ]; do sleep 0.1; done; in_box split 400; touch /tmp/left) &
		record group -G box -F 199 -- \
			sh -c 'second split 400; while [ ! -e /tmp/left ]; do sleep 0.3; done'
		step no_group cgrec -G nowhere true
		record waits --off-cpu -F 99 -- first waits 2000
		record all_waits -a --off-cpu -F 99 -- first waits 2000

		umount /sys/kernel/tracing 2>/dev/null
		step unmounted cgrec -e sched:sched_switch true
		step mounts cat /proc/mounts
		mount -t tracefs nodev /sys/kernel/tracing
		step mistyped cgrec -e sched:sched_swich true
		step tracepoint cgrec -e 'sched:sched_process_e*' -o $here/tracepoint.data -- \
			sh -c '/bin/true; /bin/true; exit'
		step traced cgrec --trace sched,syscalls -F 99 -o $here/traced.data -- sleep 0.2
		step check cgrec --check

		sysctl -qw kernel.perf_event_paranoid=3
		step paranoid as_user cgrec -F 199 -- first split 400
		step paranoid_check as_user cgrec --check
		sysctl -qw kernel.perf_event_paranoid=2
		step user_all as_user cgrec -a true
		step user_waits as_user cgrec --off-cpu -F 99 -- first waits 2000
		cp /tmp/run/cg.data user_waits.data
		sysctl -qw kernel.perf_event_max_sample_rate=500
		step slow cgrec -o /tmp/slow.data -- true
		record throttled -e cpu-clock -c 500000 --call-graph none -- first split 500
	END
}

fold_guest() { guest_fold "$@" --debug-dir "$GUEST"; }

# weight NAME REGEX
weight() {
	PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] { total += $NF } END { print total + 0 }' "$1.folded"
}

@test "-a splits time as it was made, among old, new and contained processes" {
	guest_result all
	fold_guest all --comms first,second,boxed --focus '^burn$'
	assert_share all.folded '^first;' 40 60
	assert_share all.folded '^second;.*;main;run_split;' 21 39
	assert_share all.folded '^boxed;.*;main;run_split;' 12 28
	assert_share all.folded '[[]cut[]]' 0 1
	assert_share all.folded ';burn;.*_[[]k[]]$' 0.1
}

@test "idle time is shown apart" {
	run -0 cgreport --stdio "$GUEST/all.data"
	assert_matches "$output" '# Idle'
}

@test "-C sees one CPU" {
	guest_result cpu
	fold_guest cpu --focus '^burn$'
	assert_share cpu.folded '^second;.*;main;run_split;' 99
}

@test "-G sees one cgroup, and each sample knows its own" {
	guest_result group
	fold_guest group --focus '^burn$'
	assert_share group.folded '^boxed;.*;main;run_split;' 99
	cgreport --format pprof "$GUEST/all.data" | gzip -d | grep -qa /box
	guest_result no_controller 125
	assert_contains "$stderr" "+pids"
	guest_result no_group 125
	assert_contains "$stderr" /sys/fs/cgroup/nowhere
}

@test "--off-cpu splits the waits for root, in the whole system, and for an ordinary user" {
	for name in waits all_waits user_waits; do
		guest_result $name
		fold_guest $name --event off-cpu --comms first --focus '^(sleeper|locker)$'
		assert_share $name.folded ';main;run_waits;sleeper' 20 43
		assert_between "$(weight $name run_waits)" 1700000 4000000
	done
	assert_share waits.folded ';schedule_[[]k[]]' 95
}

@test "tracefs is never mounted behind the user's back" {
	guest_result unmounted 125
	assert_contains "$stderr" "mount -t tracefs nodev /sys/kernel/tracing"
	guest_result mounts
	assert_lacks "$output" tracefs
	guest_result mistyped 125
	assert_contains "$stderr" "did you mean 'sched:sched_switch'"
}

@test "a tracepoint gives a sample at each hit" {
	guest_result tracepoint
	fold_guest tracepoint --event sched:sched_process_exec
	assert_equal "$(weight tracepoint .)" 3
}

@test "--trace records what the analyses need" {
	need_library TRACEEVENT
	guest_result traced
	run -0 cgreport --analysis syscalls "$GUEST/traced.data"
	assert_contains "$output" nanosleep
	run -0 cgreport --analysis threads "$GUEST/traced.data"
	assert_contains "$output" sleep
}

@test "at Debian's paranoid level the preload sampler takes over, and the fix is given" {
	guest_result paranoid
	assert_matches "$stderr" "paranoid is 3.*sysctl kernel.perf_event_paranoid=2.*with a preloaded library"
	assert_matches "$stderr" " ([89][0-9]|100)\.[0-9]% whole"
	guest_result paranoid_check
	assert_matches "$output" "perf events +no"
	guest_result user_all 125
	assert_contains "$stderr" "sysctl kernel.perf_event_paranoid=0"
}

@test "for root, --check finds no gap but the PMU" {
	guest_result check
	assert_equal "$(grep -E '^.{16}no ' <<<"$output" | grep -v ^PMU)" ""
}

@test "the default rate gives way to a low limit" {
	guest_result slow
	assert_contains "$stderr" "allows only 500 samples"
}

@test "throttled samples are counted, with the remedy" {
	guest_result throttled
	assert_matches "$stderr" "throttled about [1-9].*perf_event_max_sample_rate"
	assert_between "$(cgreport --summary --format json "$GUEST/throttled.data" | jq .throttled)" 20 2000
}
