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

@test "so they do through signal frames, alternate stacks and coroutines" {
	need_x86_64
	cc -O2 -pthread "$PROGRAMS/kinds.c" -o kinds
	local kind
	for kind in interrupted alternate coroutine realigned; do
		"$BUILD/tests/unwind/both_ways" 60 ./kinds $kind
		cgreport --format script auto.data >auto
		cgreport --format script dwarf.data >dwarf
		diff auto dwarf
		grep -q ' inner' auto
	done
}

@test "the built-in walker and libunwind agree frame by frame" {
	need_library LIBUNWIND
	cc -O2 -pthread "$PROGRAMS/kinds.c" -o kinds
	cc -O2 "$SOURCE/bench/workloads/qsort.c" -o qsort
	cgrec -q -F 1999 --call-graph dwarf -- \
		sh -c './kinds interrupted; ./kinds realigned; ./qsort 10' >/dev/null
	# Only code that has tables: libunwind cannot pass the rest, such as the loader's start.
	options=(--format script --no-inline --focus '^(inner|sort_once)')
	cgreport "${options[@]}" >builtin
	cgreport "${options[@]}" --unwinder=libunwind >libunwind
	diff builtin libunwind
	assert_between "$(grep -c ' handler' builtin)" 10 100000
	assert_between "$(wc -l <builtin)" 1000 10000000
}
