#!/usr/bin/env bats
# The board workflow, in a guest with 128 MB, no PMU, and stock stripped libraries.
# guests: arm64 armhf
# short: arm64 armhf
# shellcheck disable=SC2154 # guest_result sets stderr
load guest

# Each is a way to build qsort; the name is what it is called in the guest.
variants() {
	echo plain
	! guest_is_short || return 0
	echo debug -g
	[[ $ARCH == arm64 ]] || printf '%s\n' 'arm -marm' 'arm_debug -marm -g'
}

setup_file() {
	local name flags
	guest_prepare
	while read -r name flags; do
		# shellcheck disable=SC2086 # several words
		guest_cc -O2 $flags "$SOURCE/bench/workloads/qsort.c" -o "$name"
		echo "$name" >>variants
	done < <(variants)
	guest_cc -O2 "$SOURCE/tests/arm/programs/kinds.c" -o kinds -lm
	guest_cc -O0 -pthread "$SOURCE/tests/record/programs/waits.c" -o waits
	guest_cc -O2 "$SOURCE/tests/record/programs/deny.c" -o deny
	if guest_is_short; then echo 'rate=499 rounds=3'; else echo 'rate=99 rounds=60'; fi >length
	guest_boot --timeout 3000 --memory 128 <<-'END'
		. ./length
		for name in $(cat variants); do
			for mode in auto dwarf; do
				step $name-$mode cgrec --call-graph $mode -F $rate -o $name-$mode.data -- ./$name $rounds
				step $name-$mode-board cgreport --format folded $name-$mode.data
			done
		done
		step kinds cgrec -F 299 -o kinds.data -- ./kinds 20
		step memory cgrec -o memory.data -- sh -c './plain 1; grep VmHWM /proc/$PPID/status'
		step module cgrec -F 499 -o module.data -- dd if=/dev/zero of=/root/zeros bs=1k count=3000
		./waits block 100000 &
		until test -e ready; do sleep 0.1; done
		sleep 0.3
		step blocked cgrec --off-cpu -o blocked.data -p $! --duration 0.5
		kill $!
		step preload ./deny 38 cgrec -F 199 -o preload.data -- ./plain 3
		cgrec -q -F 499 -o - -- ./plain 8 | cat >piped.data
		sysctl -qw kernel.kptr_restrict=2
		step hidden cgrec -o hidden.data -- dd if=/dev/zero of=/dev/null count=2000
	END
}

# Under emulation, starting and ending take a good share of a short run, and main a little.
# An emulator that loses its CPU also drops timer interrupts, so only samples are judged.
assert_sorts() {
	grep -vF '[not sampled]' "$1" >sampled.folded
	grep -E ';main;|\[cut\]' "$1" >running.folded
	assert_share running.folded ';main;run_sorts;sort_once' 99
	assert_share sampled.folded ';main;run_sorts;sort_once' 75
}

@test "cgrec is one static file of at most 2 MB" {
	assert_between "$(stat -c %s "$GUEST/bin/cgrec")" 100000 2000000
	run -0 readelf --dynamic "$GUEST/bin/cgrec"
	assert_lacks "$output" NEEDED
}

@test "qsort's stacks cross the stripped libc, on the board and on the host" {
	for name in $(<"$GUEST/variants"); do
		for mode in auto dwarf; do
			guest_result "$name-$mode"
			guest_result "$name-$mode-board"
			assert_sorts "$GUEST/$name-$mode-board.out"
			guest_fold "$name-$mode"
			assert_sorts "$name-$mode.folded"
			guest_is_short || assert_share sampled.folded ';main;run_sorts;sort_once' 99
		done
	done
}

@test "handlers, the vDSO, libm, threads, coroutines and calls that never return are walked" {
	guest_result kinds
	guest_fold kinds
	assert_share kinds.folded '\[cut\]' 0 2
	assert_share kinds.folded ';main;run;in_handlers;.*;handle;spin' 1
	assert_share kinds.folded ';main;run;in_handlers;.*;handle_with_info;spin' 1
	assert_share kinds.folded ';main;run;in_vdso;[^;]*clock_gettime[^;]*;' 1
	assert_share kinds.folded ';main;run;in_libm;' 1
	assert_share kinds.folded ';thread_main;spin' 1
	assert_share kinds.folded ';coroutine_main;spin' 1
	assert_share kinds.folded ';main;run;in_noreturn;spin' 1
}

@test "with no PMU it falls back to the timer, and says so" {
	guest_result plain-auto
	assert_contains "$stderr" timer
	run -0 cgreport --summary --format json --symfs "$(guest_sysroot)" "$GUEST/plain-auto.data"
	assert_contains "$output" cpu-clock
}

@test "the header names the CPU, and gives no speed where there is none" {
	run -0 cgreport --stdio --symfs "$(guest_sysroot)" "$GUEST/plain-auto.data"
	assert_matches "$output" 'Cortex-A(15|72)'
	assert_lacks "$output" ' 0 MHz'
}

@test "the recorder stays under 12 MB" {
	guest_result memory
	assert_between "$(awk '{ print $2 }' <<<"$output")" 1 12000
}

@test "a module's functions are named with no vmlinux and no .ko file" {
	guest_result module
	run -0 cgreport --stdio -g none --symfs "$(guest_sysroot)" "$GUEST/module.data"
	assert_matches "$output" '\[ext4\] +\[k\] ext4_[a-z_]+'
}

@test "no stray word is taken for a frame of the kernel" {
	guest_fold module
	assert_share module.folded '_[[]k[]]' 20
	assert_share module.folded 'kernel[.]jit' 0 0
}

@test "blocked threads are walked from sp and pc alone" {
	guest_result blocked
	guest_fold blocked --event off-cpu --debug-dir "$GUEST"
	for way in in_epoll in_mutex in_read in_switch 'in_futex;wait_for_word' 'in_depth;(recurse;)+first_wait'; do
		assert_share blocked.folded "^waits;[^[].*;start;$way;" 8
	done
}

@test "hidden kernel addresses give one note" {
	guest_result hidden
	run -0 cgreport --stdio -g none "$GUEST/hidden.data"
	assert_equal "$(grep -c 'hides its addresses' <<<"$output")" 1
}

@test "where the kernel has no perf events, the preload sampler gives the same stacks" {
	guest_result preload
	assert_contains "$stderr" preload
	guest_fold preload --ignore 'not sampled'
	assert_sorts preload.folded
}

@test "a recording that came through a pipe is read from one" {
	cgreport --symfs "$(guest_sysroot)" --format folded - <"$GUEST/piped.data" >piped.folded
	assert_sorts piped.folded
}

@test "the host lists the files that it lacks, and a packed recording needs none" {
	run -0 env CGPROF_CACHE="$PWD/empty" cgreport --stdio "$GUEST/plain-dwarf.data"
	assert_matches "$output" '[Mm]issing.*libc\.so\.6'
	cgreport --symfs "$(guest_sysroot)" --pack -o packed.data "$GUEST/plain-dwarf.data"
	CGPROF_CACHE=$PWD/empty cgreport --format folded -o packed.folded packed.data
	GUEST_KEEPS_UNSAMPLED=1 guest_fold plain-dwarf
	diff plain-dwarf.folded packed.folded
}
