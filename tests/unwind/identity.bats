#!/usr/bin/env bats
# Different roads from the same dumps lead to the same frames.
load profile

@test "walking while recording and walking the same dumps afterwards give identical reports" {
	need_x86_64
	need c++
	c++ -O2 "$SOURCE/tests/truth/programs/containers.cpp" -o containers
	"$BUILD/tests/unwind/both_ways" 400 ./containers 1 1000000000
	for format in script folded; do
		cgreport --format $format auto.data >auto
		cgreport --format $format dwarf.data >dwarf
		diff auto dwarf
	done
	assert_share auto '_start;.*;main;' 50
	assert_between "$(wc -l <auto)" 20 400
}

@test "the built-in walker and libunwind agree frame by frame" {
	need_library LIBUNWIND
	cc -O2 -pthread "$PROGRAMS/kinds.c" -o kinds
	seq 200000 >numbers
	# shellcheck disable=SC2016 # for the inner shell
	cgrec -q -F 1999 --call-graph dwarf -- sh -c './kinds interrupted; ./kinds realigned; sort -R numbers >/dev/null'
	# libunwind cannot pass the loader's first frames, which have no table.
	options=(--format script --no-inline --focus '^__libc_start_main')
	cgreport "${options[@]}" >builtin
	cgreport "${options[@]}" --unwinder=libunwind >libunwind
	diff builtin libunwind
	assert_between "$(grep -c ' handler' builtin)" 10 100000
	assert_between "$(wc -l <builtin)" 3000 10000000
}
