#!/usr/bin/env bats
# Code that invites the name of a function that never ran.
load image

@test "an indirect call that ends like a direct one restores no tail caller" {
	need_x86_64
	cc -O2 "$PROGRAMS/call_bytes.c" -o call_bytes
	record ./call_bytes
	fold
	assert_share folded 'never_ran' 0 0
	assert_share folded ';main;by_table;after_table' 10
	assert_share folded ';main;by_slot;after_slot' 10
	assert_share folded ';main;by_name;jumper;after_jumper' 10
}

# name_at FILE SYMBOL [DISTANCE]: what FILE calls that address of whole.so.
name_at() {
	printf %x $(((0x$(address_of whole.so "$2") & ~1) + ${3:-0})) | name_addresses "$1" | cut -f 2
}

@test "a symbol with no size ends where its code does, on every architecture" {
	local compiler flags
	for compiler in cc i686-linux-gnu-gcc aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc{,' -mthumb'}; do
		command -v "${compiler% *}" || continue
		flags='-O1 -fPIC -fno-toplevel-reorder -fno-asynchronous-unwind-tables -fno-unwind-tables'
		# shellcheck disable=SC2086 # several words
		$compiler $flags -S "$PROGRAMS/unsized.c" -o - | sed '/\.size/d' >unsized.s
		$compiler -shared -nostdlib unsized.s -o whole.so
		"$($compiler -print-prog-name=strip)" whole.so -o stripped.so
		"$($compiler -print-prog-name=strip)" -N after_return whole.so -o thinned.so
		for file in stripped.so thinned.so; do
			assert_contains "$compiler $(name_at $file branches)" ' branches '
			assert_contains "$compiler $(name_at $file branches 24)" ' branches '
			assert_contains "$compiler $(name_at $file after_return 4)" " $file+0x"
		done
	done
}

@test "a thread of a program on stripped musl has no false root" {
	need musl-gcc
	cat >thread.c <<-'END'
		#include <pthread.h>
		static void *worker(void *unused)
		{
			for (volatile long i = 0; i < 100000000; i++) {}
			return unused;
		}
		int main(void)
		{
			pthread_t thread;
			return pthread_create(&thread, 0, worker, 0) || pthread_join(thread, 0);
		}
	END
	musl-gcc -O2 thread.c -o thread
	record ./thread
	fold
	assert_share folded ';worker' 50
	assert_share folded '\[cut\].*;worker' 0 0
	assert_share folded ';(memset|_*(sig)?setjmp|vfork);.*worker' 0 0
}
