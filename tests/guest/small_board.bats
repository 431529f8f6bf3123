#!/usr/bin/env bats
# A board with 64 MB, a quarter of which the kernel keeps for contiguous allocations.
# guests: armhf
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest
load ../count/count

# Each line is a name, and how cgrec records.
modes() {
	cat <<-'END'
		default -- ./qsort 1
		dwarf --call-graph dwarf -- ./qsort 1
		deepest --call-graph dwarf,65528 --raw-dumps -- ./qsort 1
		fp --call-graph fp -- ./qsort 1
		flat --call-graph none -- ./qsort 1
		fast -F 4000 -- ./qsort 1
		system -a -- ./qsort 1
		cpu -C 0 --duration 1
		cgroup -G /sys/fs/cgroup/busy --duration 1
		process -p $busy --duration 1
		thread -t $busy --duration 1
		waits --off-cpu -- sh -c './qsort 1; sleep 0.2'
		all_waits -a --off-cpu -- sleep 1
		trace -a --trace sched,irq,syscalls,io,memory -- ./syscalls
		preload --sampler preload -- ./qsort 1
		probe --probe sort_once -- ./qsort 1
		kernel_probe -a --probe sys_getpriority -- ./syscalls
		calls --count-calls='sort_*' -- ./qsort 1
		rotate --rotate 0.5 --keep 2 -- ./qsort 1
		heap --heap=1 -- busybox ls -lR /etc
		large_ring -m 64M -- ./qsort 1
	END
}

setup_file() {
	guest_prepare
	guest_cc -O2 "$PROGRAMS/syscalls.c" -o syscalls
	guest_cc -O2 -marm -g "$SOURCE/bench/workloads/qsort.c" -o qsort
	touch -d 2040-01-01 qsort
	modes >modes
	guest_boot --memory 64 <<-'END'
		touch /run/began
		step boost_before cat /proc/sys/vm/watermark_boost_factor
		step some cgrec -o some.data --count-kernel-calls='*getpriority*' -- ./syscalls
		step all cgrec -o all.data --count-kernel-calls -- ./syscalls
		step full cgrec -o full.data -F 99 --count-kernel-calls -- true
		echo +pids >/sys/fs/cgroup/cgroup.subtree_control
		mkdir /sys/fs/cgroup/busy
		while read -r name options; do
			case $options in *duration*)
				./qsort 1000 >/dev/null &
				busy=$!
				echo $busy >/sys/fs/cgroup/busy/cgroup.procs
			esac
			eval "step $name cgrec -o $name.data $options" </dev/null
			[ -z "$busy" ] || kill $busy
			busy=
		done <modes
		step stat cgrec --stat -- ./qsort 1
		step written find / -xdev ! -type d -newer /run/began
		step boost_after cat /proc/sys/vm/watermark_boost_factor
		step instances ls /sys/kernel/tracing/instances
		step log sh -c "dmesg | sed -n '/Out of memory/p'"
	END
}

@test "every mode records" {
	local name
	while read -r name _; do
		[[ $name != large_ring ]] || continue
		guest_result "$name"
		run -0 --separate-stderr cgreport --summary --format json "$GUEST/$name".data*
		assert_between "$(jq .samples <<<"$output")" 1 1000000000
	done < <(modes)
	guest_result stat
	assert_contains "$stderr" task-clock
}

@test "a ring larger than the memory is refused" {
	guest_result large_ring 125
	assert_contains "$stderr" ' -m'
}

@test "a program that is dated after 2038 has whole stacks, and the kernel its names" {
	guest_fold default
	assert_share default.folded '\[cut\]' 0 2
	assert_share default.folded ';main;run_sorts;' 50
	guest_fold system
	assert_share system.folded '[a-z]_\[k\]$' 1
	assert_share system.folded '0x[0-9a-f]+_\[k\]' 0 1
}

@test "nothing is written but the recording" {
	guest_result written
	assert_equal "$output" ''
}

@test "the kernel's calls are counted" {
	guest_result all
	guest_result some
	assert_matches "$(edges --symfs "$(guest_sysroot)" "$GUEST/some.data")" $'sys_getpriority,1000(\n|$)'
}

@test "where memory is too short, that is refused" {
	guest_result full 125
	assert_contains "$stderr" 'the kernel can spare only'
}

@test "nothing is killed, and nothing is left changed" {
	cmp "$GUEST/boost_before.out" "$GUEST/boost_after.out"
	guest_result log
	assert_equal "$output" ''
	guest_result instances
	assert_equal "$output" ''
}
