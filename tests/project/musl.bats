#!/usr/bin/env bats
# musl lacks much that glibc has. A whole build against it is `scripts/cross-build amd64-musl`.
load ../support/common

@test "every source compiles against musl's headers" {
	need musl-gcc
	local name sources triplet
	triplet=$(gcc -print-multiarch)
	mkdir include
	for name in linux asm-generic "$triplet/asm" elfutils libiberty {dwarf,gelf,libelf,popt,zconf,zlib}.h; do
		ln -s "/usr/include/$name" include
	done
	grep -E 'define (PACKAGE|WITH_|HAVE_LIBIBERTY)' "$BUILD/config.h" >include/config.h
	cp "$BUILD/library_folder.h" include

	# The terminal browser needs ncurses.
	cd "$SOURCE"
	mapfile -t sources < <(find base arch libsample image unwind runtime import record report probe front \
		-name '*.c' ! -path 'report/tui/*')
	assert_between "${#sources[@]}" 400 2000
	musl-gcc -fsyntax-only -std=gnu11 -Wall -Wconversion -Wmissing-prototypes -Werror -D_GNU_SOURCE \
		-I. -Ilibsample/public -isystem "$BATS_TEST_TMPDIR/include" "${sources[@]}"
}

# profile FLAG...: qsort as a board has it, with its names only from the unstripped twin.
profile() {
	need musl-gcc strip
	mkdir debug
	musl-gcc -Os -g -fno-asynchronous-unwind-tables -Wl,--build-id=none "$@" \
		"$SOURCE/bench/workloads/qsort.c" -o debug/qsort
	strip debug/qsort -o qsort
	cgrec -q --all-user -- ./qsort 2
	cgreport --format folded --debug-dir debug | grep -vF '[not sampled]' >folded
	assert_share folded '\[cut\]' 0 1
	assert_share folded ';main;run_sorts;sort_once' 90
}

@test "a stripped, size-optimised program on musl has whole stacks" { profile; }

@test "so has a static one" { profile -static; }
