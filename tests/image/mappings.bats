#!/usr/bin/env bats
# Code that is not simply mapped from the start of an ELF file, and files that change.
load image

setup_file() {
	[[ $(uname -m) != x86_64 ]] || cc -O1 "$PROGRAMS/mapped.c" -o "$BATS_FILE_TMPDIR/mapped"
}

teardown() { [[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"; }

get_mapped() {
	need_x86_64
	cp "$BATS_FILE_TMPDIR/mapped" .
}

# build_bundle START [FLAG]...: a library at offset 0x1000000 of a file that begins like START.
build_bundle() {
	echo 'void inside(void (*function)(void)) { function(); }' >inside.c
	cc -O1 -shared -fPIC -nostdlib -Wl,-e,inside "${@:2}" inside.c -o inside.so
	cp "$1" bundle
	truncate -s 16M bundle
	cat inside.so inside.c >>bundle
}

@test "text that was copied to huge pages keeps its names, and other code there takes none" {
	get_mapped
	record ./mapped huge
	fold
	assert_share folded ';main;moved;leaf' 80
	record ./mapped overwritten
	fold
	assert_share folded ';main;\[JIT\][^;]*;leaf' 80
}

@test "huge pages where a library was unloaded take none of its names" {
	need_perf
	need_x86_64
	echo 'void unused(void) { __asm__(".fill 4200000, 1, 0x90"); }' >library.c
	cc -shared -fPIC library.c -o library.so
	cc -O1 "$PROGRAMS/unloaded.c" -o unloaded -ldl
	perf record -q -N -F 2000 ./unloaded
	record ./unloaded
	for input in perf.data cg.data; do
		fold "$input"
		assert_share folded '\[JIT\]' 50
	done
}

@test "text that was moved before cgrec attached keeps its names" {
	get_mapped
	mkfifo go
	./mapped huge wait <>go &
	local program=$!
	wait_until test -e ready
	record -p $program -- sh -c "echo >go; tail -s 0.05 --pid $program -f /dev/null"
	fold
	assert_share folded ';main;moved;leaf' 80
}

@test "a library inside another file is named, also once that has gone" {
	get_mapped
	for kind in 'inside.c -Wl,--build-id=none' 'mapped -Wl,--build-id'; do
		# shellcheck disable=SC2086 # two words
		build_bundle $kind
		CGPROF_CACHE_SIZE=0 record ./mapped library bundle $((1 << 24))
		fold
		assert_share folded ';main;inside;leaf' 80
		record ./mapped library bundle $((1 << 24))
		rm bundle
		fold
		assert_share folded ';main;inside;leaf' 80
	done
	assert_contains "$(cgreport --stdio --children -s dso)" 'bundle!0x1000000'
}

@test "code in a file that is not ELF is walked, and named from a map" {
	get_mapped
	record ./mapped foreign library.dll
	fold
	assert_share folded ';main;library\.dll\+0x1006;leaf' 80
	record ./mapped foreign library.dll named >pid
	fold
	assert_share folded ';main;precompiled;leaf' 80
}

@test "perf's recordings of such code are named too" {
	need_perf
	get_mapped
	build_bundle inside.c
	for run in 'moved huge' "inside library bundle $((1 << 24))"; do
		# shellcheck disable=SC2086 # several words
		perf record -q -N -F 999 --call-graph dwarf,4096 ./mapped ${run#* }
		fold perf.data
		assert_share folded ";main;${run%% *};leaf" 80
	done
}

@test "a brief program is never named from a copy that kept its size and time" {
	for name in first other; do
		echo "__attribute__((noinline)) void $name(void) { for (volatile int i = 0; i < 3000000; i++); }
			int main(void) { $name(); }" >program.c
		cc -O1 program.c -o $name
		touch -d 2020-01-01 $name
	done
	# The recorder is stopped meanwhile, so that it finds only the later file.
	for replace in 'cp -p other program' 'rm program; cp -p other program'; do
		cp -p first program
		record sh -c "kill -STOP \$PPID; ./program; sleep 0.05; $replace; kill -CONT \$PPID"
		fold
		assert_share folded '^program;' 5
		assert_share folded ';other(;|$)' 0 0
	done
}

@test "a file that was written over after perf recorded it lends no names" {
	need_perf
	build_chain program
	perf record -q -N -B -F 999 ./program
	fold perf.data
	assert_share folded ';leaf' 50
	build_chain other -Dleaf=new_leaf
	cp other program
	assert_unnamed perf.data
}

@test "a brief program in a container is named after it has gone" {
	unshare -rm true || skip "namespaces are not allowed"
	echo '__attribute__((noinline)) void brief(void) { for (volatile int i = 0; i < 30000000; i++); }
		int main(void) { brief(); }' >program.c
	cc -O1 program.c -o program
	mkdir inside
	# The shell outlasts the recorder's stop, and waits until the program is in the cache.
	record unshare -rm sh -c "mount -t tmpfs none inside && cp program inside
		kill -STOP \$PPID; inside/program; kill -CONT \$PPID
		for try in \$(seq 300); do grep -rqs inside/program '$CGPROF_CACHE' && break; sleep 0.1; done"
	fold --comms program --percentage relative
	assert_share folded ';main;brief' 50
}
