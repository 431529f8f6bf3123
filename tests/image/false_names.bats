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

# build_folded COMPILER LINKER [FLAG]...
build_folded() {
	need "$1" "ld.$2"
	"$1" -O2 -ffunction-sections -fuse-ld="$2" -Wl,--icf=all "${@:3}" "$PROGRAMS/folded.c" -o program
}

@test "folded functions are told apart by the call site, or else shown with each name" {
	for tools in 'clang lld -g' 'gcc gold -gdwarf-4' 'gcc gold -g -gsplit-dwarf'; do
		# shellcheck disable=SC2086 # several words
		build_folded $tools
		record ./program
		cgreport --pack -o packed.data
		for input in cg.data '--no-inline cg.data' packed.data; do
			# shellcheck disable=SC2086 # several words
			fold $input
			assert_share folded ';main;direct_ran(;|$)' 10
			assert_share folded ';main;\[shared\] pointer_idle \| pointer_ran(;|$)' 10
			assert_share folded ';main;(real|nickname)(;|$)' 10
			assert_share folded 'direct_idle' 0 0
		done
	done
	assert_contains "$(cgreport --stdio --symbols pointer_ran)" '[shared] pointer_idle'
}

@test "with no debug data folded functions show each name, and an alias does not" {
	build_folded clang lld -DALIAS=weak,
	record ./program
	fold
	assert_share folded ';main;\[shared\] direct_idle \| direct_ran(;|$)' 10
	assert_share folded ';main;real(;|$)' 10
}

@test "exported functions that rustc folds show each name, also with the GNU linker" {
	cc -O2 "$PROGRAMS/folded.c" -o program
	record ./program
	fold
	assert_share folded ';main;real(;|$)' 10
	# rustc leaves just what an alias does, and its name in .comment.
	echo '.ident "rustc version 1.80.0"' | cc -O2 -Wa,--noexecstack "$PROGRAMS/folded.c" -x assembler - -o program
	record ./program
	fold
	assert_share folded ';main;\[shared\] nickname \| real(;|$)' 10
}

@test "static functions that gcc folds are told apart, in C and C++" {
	need g++
	for compiler in gcc 'g++ -x c++'; do
		$compiler -O2 -g -DLINKAGE=static "$PROGRAMS/folded.c" -o program
		record ./program
		fold --short-names
		assert_share folded ';main;direct_ran(;|$)' 10
		assert_share folded 'direct_idle|shared\]' 0 0
	done
}

@test "a library's folded function is named by the stub that its caller used" {
	build_folded clang lld -shared -fPIC -Dmain=unused
	echo 'void direct_ran(long); int main(void) { direct_ran(100000000); }' >user.c
	cc user.c "$PWD/program" -o user
	record ./user
	fold
	assert_share folded ';main;direct_ran(;|$)' 50
}

@test "calls and coverage claim no function that only shares code with one that ran" {
	build_folded clang lld -g
	cgrec -q --count-calls ./program
	assert_equal "$(cgreport --coverage --format csv | cut -d, -f1,5 | LC_ALL=C sort | xargs)" \
		'[shared] pointer_idle | pointer_ran,1 direct_idle,0 direct_ran,1 main,1 real,1 symbol,calls unused_one,0 unused_two,0'
	run -0 cgreport --coverage
	assert_contains "$output" 'Of 8 functions that were watched, 4 ran'
	assert_contains "$output" 'Up to 1 more may have run'
}
