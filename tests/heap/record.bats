#!/usr/bin/env bats
# What cgrec --heap sees, and that the program notices nothing.
# shellcheck disable=SC2154 # bats sets $stderr
load heap

# library NAME: its path, as the loader knows it.
library() { /sbin/ldconfig -p | awk -v name="$1" '$1 == name { print $NF; exit }' | grep .; }

build_operators() { c++ -O1 -g -std=c++17 -w "$PROGRAMS/operators.cpp" "$@"; }

assert_all_calls() {
	record_all "$@" relatives grow threads mappings
	assert_heap alloc ';relatives[; ]' 1111121 ';grow ' 300710 ';hand_over ' 2000308 \
		';map ' $((13 * 65536)) ';remap ' $((50 * 65536)) ';commit ' $((4 * 65536))
	assert_heap live ';relatives[; ]' 1111121 ';grow ' 700 ';hand_over ' 308 \
		';map ' $((6 * 65536)) ';remap ' $((50 * 65536)) ';commit ' $((4 * 65536))
}

@test "each way to get memory is counted once, and each way to give it back" {
	assert_all_calls ./allocate
	assert_contains "$(cgreport --stdio --event heap-alloc)" 'Stacks: 100.00% whole'
}

@test "so it is with musl" {
	need musl-gcc
	build_allocate musl-gcc on_musl -idirafter /usr/include -idirafter "/usr/include/$(cc -dumpmachine)"
	assert_all_calls ./on_musl
	record_all ./on_musl family turmoil
	assert_heap live ';in_child ' $((13 * 5000))
}

@test "and with jemalloc and tcmalloc, whose new calls no malloc" {
	local name path
	for name in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
		path=$(library $name) || missing_tool "needs $name"
		build_operators -DNAME=use_all -o operators "$path"
		record_all ./operators
		assert_heap alloc ';use_all[; ]' 4256
		assert_heap live ';use_all[; ]' 1124
		assert_all_calls env LD_PRELOAD="$path" ./allocate
	done
}

@test "C++ that a C program loads and unloads keeps its operators and its names" {
	build_operators -DNAME=first -shared -fPIC -o first.so
	build_operators -DNAME=other -shared -fPIC -o other.so
	record_all ./allocate plugins ./first.so ./other.so ./first.so
	assert_heap alloc ';main;plugins;run;first[; ]' 8512 ';main;plugins;run;other[; ]' 4256
}

@test "a program's own malloc is told of, but not one that only takes the address" {
	echo 'void *sbrk(long); void *malloc(unsigned long size) { return sbrk((size + 15) & -16); }
		void free(void *block) {} int main(void) { return !malloc(1); }' >own.c
	echo '#include <stdlib.h>
		int main(void) { void *(*volatile get)(size_t) = malloc; return !get(1); }' >pointer.c
	cc -w own.c -o own && cc -fno-pie -no-pie pointer.c -o pointer
	run -0 record_all ./own
	assert_contains "$output" 'link the allocator as a shared library'
	run -0 record_all ./pointer
	assert_equal "$output" ''
}

@test "Rust's allocations are seen" {
	need rustc
	echo '#[inline(never)] fn hoard() { std::mem::forget(std::hint::black_box(vec![1u8; 54321])); }
		fn main() { hoard() }' >hoard.rs
	rustc -O hoard.rs
	record_all ./hoard
	assert_heap live ';hoard::hoard[; ]' 54321
}

@test "a JavaScript function is named though the engine ends right after it" {
	need node
	cgrec -q --heap=64K -- node -e 'function hoard() { return Buffer.alloc(7654321) } hoard()'
	assert_heap alloc ';hoard;.*BufferAllocator::Allocate' 7654321
}

@test "children are followed, an inherited block stays the parent's, and an exec frees all" {
	as_user cgrec -q --heap=1 -- ./allocate family
	assert_heap alloc ';in_child ' 15000 ';before_exec ' 600
	assert_heap live ';in_child ' 15000 ';before_exec ' 0 ';leak ' 2000000
	assert_heap peak ';leak ' 2000000 ';in_child ' 5000
}

@test "a deep stack is whole, and a coroutine's is walked" {
	record_all ./allocate stacks
	assert_heap alloc ';main;stacks;descend;' 333 ';in_child ' 5000
	assert_equal "$(grep -o descend folded | wc -l)" 1001
}

@test "sampling favours no size and no pattern" {
	local size
	cgrec -q --heap=16K -- ./allocate pattern
	fold_stacks --event heap-alloc
	# Each has some 4,000 samples, so this is six standard deviations.
	for size in 64 4096 16384; do
		assert_between "$(folded_weight ";of_$size ")" 59300000 71800000
	done
	fold_stacks --event heap-alloc-blocks
	assert_between "$(folded_weight ';of_4096 ')" 14400 17600
}

@test "the totals of sqlite3 and of a C++ program are valgrind's" {
	need valgrind sqlite3
	agrees() {
		local blocks bytes
		read -r blocks bytes < <(valgrind --undef-value-errors=no --read-inline-info=no "$@" 2>&1 |
			tr -d , | awk '/total heap usage/ { print $5, $9 }')
		record_all "$@" | cat
		assert_heap alloc . "$bytes"
		assert_heap alloc-blocks . "$blocks"
	}
	agrees sqlite3 :memory: "with recursive n(i) as (select 1 union all select i + 1 from n where i < 300)
		select length(group_concat(i)) from n"
	c++ -O1 "$PROGRAMS/containers.cpp" -o containers
	agrees ./containers
}

@test "the program sees the same results, errno, flags, descriptors and environment" {
	./allocate results >alone
	record_all ./allocate results >recorded
	diff alone recorded
}

@test "forks and signal handlers never meet a lock that is taken" {
	timeout 100 cgrec -q --heap=1 -- ./allocate turmoil
	assert_heap live ';in_child ' 50000
}

@test "a crash or kill -9 loses nothing" {
	local number
	ulimit -c 0
	for number in 9 11; do
		run -$((128 + number)) record_all ./allocate killed $number
		assert_heap live ';main;killed;leak ' 2000000
	done
}

@test "the program outlives cgrec, and its own system call filter" {
	assert_equal "$(record_all ./allocate orphan || true)" alive
	grep -q '^Seccomp:.0' /proc/self/status || skip "strict mode cannot follow a filter"
	run -0 record_all ./allocate sandbox
	assert_contains "$output" 'recorded only until it filters its system calls'
	assert_contains "$output" alive
	assert_heap peak ';sandbox;leak ' 2000000
	run -0 cgreport --format folded --event heap-live
	assert_lacks "$output" ';leak '
	assert_equal "$(cgreport --summary --format json | jq .complete)" false
}

@test "it survives a filter that it installs without libc, also from a library that it loads" {
	local code=$SOURCE/tests/record/programs/inline_filter.c sampler
	# The first allocates under the filter, and is large enough to be searched in parts.
	cc -O2 -c -Dmain=filter "$code" -o filter.o
	cc -xc - -xnone filter.o -o filtered <<-'END'
		#include <stdlib.h>
		__asm__(".text; .fill 2000000, 1, 0");
		int filter(void);
		int main(void) { free(malloc(1)); int code = filter(); free(malloc(1)); return code; }
	END
	run -3 record_all ./filtered
	assert_contains "$output" 'the heap of filtered is not recorded, since it has code that could filter'
	cc -O2 -shared -fPIC -DAT_LOAD "$code" -o filtered.so
	for sampler in '' '--sampler preload -F 100'; do
		# shellcheck disable=SC2086 # several words
		run -3 cgrec --heap=1 $sampler -- ./allocate plugins ./filtered.so
		assert_contains "$output" 'the heap of allocate is not recorded, since it has code'
	done
	build_allocate cc unused filter.o
	CGPROF_ASSUME_NO_SECCOMP=1 assert_all_calls ./unused
}

@test "and one that a child of clone or vfork installs" {
	cc -O1 "$PROGRAMS/filtered_child.c" -o filtered_child
	record_all ./filtered_child clone
	record_all ./filtered_child vfork
}

@test "a sanitizer that is linked in is refused, and as a child runs unharmed" {
	echo 'int main(void) { return 3; }' >three.c
	cc -fsanitize=thread -static-libtsan three.c -o three || missing_tool "needs libtsan"
	run -125 record_all ./three
	assert_contains "$output" 'is built with a sanitizer'
	run ./three
	run "-$status" record_all sh -c './three; exit'
	assert_contains "$output" 'is built with a sanitizer'
}

@test "an inherited filter is refused only if it would kill" {
	cc -DDENIED=SYS_getxattr "$SOURCE/tests/record/programs/deny.c" -o deny
	run ! ./deny -1 cgrec --heap -- sh -c 'touch ran; exit'
	assert_contains "$output" 'needs the system call getxattr, which a seccomp filter forbids'
	[[ ! -e ran ]]
	./deny 1 cgrec -q --heap=1 -- sh -c './allocate relatives; exit'
	assert_heap alloc ';relatives[; ]' 1111121
}

@test "the recording has no contents of the heap or stack" {
	need python3
	build_allocate cc bare -fno-asynchronous-unwind-tables -s
	cgrec -q --heap=1 --call-graph dwarf --raw-dumps -- ./bare secret
	assert_heap live . 22
	python3 - <<-'END' >records
		import sys, zlib
		data = open("cg.data", "rb").read()
		for start in range(len(data)):
		    try: sys.stdout.buffer.write(zlib.decompressobj(-15).decompress(data[start:]))
		    except zlib.error: pass
	END
	grep -qa heap-alloc records
	run -1 grep -a 'a secret\|on the s' records
}

@test "time can be sampled in the same run, with either sampler" {
	local sampler
	for sampler in '' '--sampler preload'; do
		# shellcheck disable=SC2086
		cgrec -q --heap=1 -F 999 --timer $sampler -- sh -c './allocate timed; env >seen'
		assert_heap live ';main;timed;leak ' 2000000
		fold_samples
		assert_share folded ';main;timed;busy' 30
		assert_lacks "$(<seen)" libcgprof
	done
}

@test "Python's functions are in the stacks" {
	need /usr/bin/python3
	printf '%s\n' 'def hoard(): return bytearray(30_000_000 - 1)' 'def outer(): return hoard()' 'outer()' >hoard.py
	cgrec -q --heap -- /usr/bin/python3 -S hoard.py
	assert_heap peak ';<module>;outer;hoard[; ]' 30000000
}

@test "a thread is not held again for the same frames, and others are never taken for them" {
	need /usr/bin/python3
	cat >turns.py <<-'END'
		def one(): return bytearray(9999)
		def two(): return bytearray(19999)
		for count in range(1, 20):
		    for function in one, two:
		        for _ in range(count): function()
	END
	cgrec -q --heap=512 -- /usr/bin/python3 -S turns.py
	assert_heap alloc ';one[; ]' 1900000 ';two[; ]' 3800000
}

@test "a static or set-user-ID program and -p are refused, with what to do instead" {
	echo 'int main(void) { return 0; }' | cc -x c - -static -o fixed
	run -125 cgrec --heap -- ./fixed
	assert_contains "$output" 'is static'
	assert_contains "$output" 'link it dynamically'
	cp allocate privileged && chmod u+s privileged
	run -125 cgrec --heap -- ./privileged
	assert_contains "$output" 'record a plain copy'
	run -125 cgrec --heap -p $$
	assert_contains "$output" "cgrec --heap -- COMMAND"
	run -125 cgrec --heap=0 -- true
	[[ ! -e cg.data ]]
	run -0 cgrec -q --heap -- sh -c './fixed; true'
	assert_contains "$output" 'the heap of ./fixed is not recorded, since it is static'
}
