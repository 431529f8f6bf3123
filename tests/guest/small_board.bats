#!/usr/bin/env bats
# A board with 64 MB, a quarter of which the kernel keeps for contiguous allocations.
# guests: armhf
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest
load ../count/count

setup_file() {
	guest_prepare
	guest_cc -O2 "$PROGRAMS/syscalls.c" -o syscalls
	guest_boot --memory 64 <<-'END'
		step boost_before cat /proc/sys/vm/watermark_boost_factor
		step some cgrec -o some.data --count-kernel-calls='*getpriority*' -- ./syscalls
		step all cgrec -o all.data --count-kernel-calls -- ./syscalls
		step full cgrec -o full.data -F 99 --count-kernel-calls -- true
		step boost_after cat /proc/sys/vm/watermark_boost_factor
		step instances ls /sys/kernel/tracing/instances
		step log sh -c "dmesg | sed -n '/Out of memory/p'"
	END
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
