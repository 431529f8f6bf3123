#!/usr/bin/env bats
# The architectures that no other guest test boots, with stock stripped libraries.
# guests: riscv64 mipsel ppc64el armel
# shellcheck disable=SC2154 # guest_result sets stderr
load guest

setup_file() {
	guest_prepare
	guest_cc -O2 "$SOURCE/bench/workloads/qsort.c" -o qsort
	guest_cc -O2 "$SOURCE/tests/arm/programs/kinds.c" -o kinds -lm
	guest_cc -O2 -g -pthread "$SOURCE/tests/count/programs/calls.c" -o calls
	[[ $ARCH != riscv64 ]] || guest_cc -O2 -pthread -pg "$SOURCE/tests/count/programs/calls.c" -o gprof
	guest_boot --cpus 1 <<-'END'
		step auto cgrec -F 299 -o auto.data -- ./qsort 2
		step dwarf cgrec --call-graph dwarf -F 299 -o dwarf.data -- ./qsort 2
		step kinds cgrec -F 299 -o kinds.data -- ./kinds 20
		step probe cgrec -o probe.data --probe leaf -- ./calls fork 100
		[ -e gprof ] || exit
		step preload cgrec --sampler preload -F 199 -o preload.data -- ./qsort 2
		step counts cgrec -o counts.data --count-calls -- ./gprof fork 100
	END
}

assert_sorts() {
	guest_result "$1"
	guest_fold "$1"
	grep -E ';main;|\[cut\]' "$1.folded" >running.folded
	assert_share running.folded ';main;run_sorts;sort_once' 97
	assert_share "$1.folded" '\[cut\]' 0 1
}

@test "cgrec is one static file of at most 2 MB" {
	[[ $ARCH != mipsel && $ARCH != ppc64el ]] || skip "it is larger with this C library"
	assert_between "$(stat -c %s "$GUEST/bin/cgrec")" 100000 2000000
}

@test "qsort's stacks cross the stripped libc, walked on the board and on the host" {
	assert_sorts auto
	assert_sorts dwarf
}

@test "handlers, the vDSO, libm, threads, coroutines and calls that never return are walked" {
	guest_result kinds
	guest_fold kinds
	assert_share kinds.folded '\[cut\]' 0 2
	assert_share kinds.folded ';main;run;in_handlers;.*;handle;spin' 1
	assert_share kinds.folded ';main;run;in_handlers;.*;handle_with_info;spin' 1
	assert_share kinds.folded ';main;run;in_vdso;[^;]*clock_gettime[^;]*;' 0.5
	assert_share kinds.folded ';main;run;in_libm;' 0.5
	assert_share kinds.folded ';thread_main;spin' 1
	assert_share kinds.folded ';coroutine_main;spin' 1
	assert_share kinds.folded ';main;run;in_noreturn;spin' 1
}

@test "each hit of a probe has its callers" {
	guest_result probe
	guest_fold probe
	assert_share probe.folded ';main;.*leaf' 100
}

@test "the preloaded libraries sample and count" {
	[[ -e $GUEST/gprof ]] || skip "they do not know $ARCH"
	assert_sorts preload
	guest_result counts
	guest_fold counts
	assert_share counts.folded ';repeat;leaf$' 95
}
