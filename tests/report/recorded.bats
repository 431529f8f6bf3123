#!/usr/bin/env bats
# Real programs, from cgrec or perf to the report.
load helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -O2 -g "$SOURCE/bench/workloads/qsort.c" -o qsort
	cc -O2 -g -fno-omit-frame-pointer "$SOURCE/tests/report/programs/split.c" -o split
	cp "$SOURCE/tests/report/programs/namesakes.c" other.c
	cc -c -DOTHER other.c
	cc "$SOURCE/tests/report/programs/namesakes.c" other.o -o namesakes
	cc other.o "$SOURCE/tests/report/programs/namesakes.c" -o relinked
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR"/{qsort,split,namesakes,relinked} .
}

assert_sorts() {
	folded --ignore 'not sampled' "$1" >stacks
	assert_share stacks ';main;run_sorts;sort_once' 99
	assert_share stacks ';sort_once;.+;compare' 10
}

@test "qsort's callers are found through libc, in auto and dwarf mode" {
	for mode in auto dwarf; do
		cgrec -q --call-graph $mode -- ./qsort 100
		assert_sorts cg.data
	done
	assert_matches "$(body --stdio | xargs)" ' ---main run_sorts sort_once '
	assert_between "$(cgreport --stdio | wc -l)" 15 70
}

@test "and so they are for an ordinary user" {
	need_root
	for mode in auto dwarf; do
		as_user cgrec -q --call-graph $mode -- ./qsort 100
		assert_sorts cg.data
	done
}

@test "70% and 30% are reported so, also from frame pointers" {
	need jq
	for mode in auto fp; do
		cgrec -q --call-graph $mode -- ./split
		cgreport --format json -s symbol >table
		assert_between "$(jq '.rows[] | select(.symbol == "seventy").children_percent' table)" 67 73
		assert_between "$(jq '.rows[] | select(.symbol == "thirty").children_percent' table)" 27 33
		folded >stacks
		assert_share stacks ';main;(seventy|thirty)' 98
	done
}

@test "a recording is reported from a pipe" {
	cgrec -q -o - -- ./qsort 25 | folded --ignore 'not sampled' - >stacks
	assert_share stacks ';main;run_sorts;sort_once' 97
}

@test "a packed recording reports the same with no binaries, and holds no stack bytes" {
	cgrec -q --call-graph dwarf -- ./qsort 25
	cgreport --pack -o packed.data
	folded >stacks
	body -s symbol,srcline -g none >lines
	rm qsort
	export CGPROF_CACHE=$PWD/empty
	assert_equal "$(folded packed.data)" "$(<stacks)"
	assert_equal "$(body -s symbol,srcline -g none packed.data)" "$(<lines)"
	assert_contains "$(<lines)" "qsort.c:"
	assert_between "$(stat -c %s packed.data)" 100 "$(stat -c %s cg.data)"
}

@test "a missing binary is listed with its cost, and --debug-dir finds it" {
	cgrec -q --call-graph dwarf -- ./qsort 25
	mkdir elsewhere
	mv qsort elsewhere
	assert_contains "$(cgreport --cache list)" qsort
	cgreport --cache clear
	assert_matches "$(cgreport --summary)" '# names +[0-9]+ +[0-9.]+% +qsort +[0-9a-f]{12} '
	folded --ignore 'not sampled' --debug-dir elsewhere >stacks
	assert_share stacks ';main;run_sorts;sort_once' 97
}

@test "static functions of one name have a row each, also once packed, and compare by file" {
	cgrec -q -- ./namesakes
	cgreport --pack -o packed.data
	for file in cg.data packed.data; do
		assert_equal "$(body -g none $file | grep -c ' work$')" 2
	done
	cgrec -q -o relinked.data -- ./relinked
	for file in cg.data packed.data; do
		assert_equal "$(body --butterfly $file | grep '^work' | sort | xargs)" 'work (namesakes.c) work (other.c)'
		cgreport --diff $file --format json relinked.data >diff.json
		assert_equal "$(grep -o 'work [^"]*' diff.json | sort | xargs)" 'work (namesakes.c) work (other.c)'
	done
}

@test "the flat table equals perf report's, sample for sample" {
	need_perf
	HOME=$PWD perf record -q -N -e cpu-clock:u -F 999 -g -o perf.data ./namesakes
	set -- --stdio --no-children -n -g none -i perf.data
	for keys in comm,dso "symbol --dsos namesakes"; do
		read -ra keys <<<"$keys"
		HOME=$PWD perf report "$@" -s "${keys[@]}" | awk '/^ +[0-9]/ { print $1, $2, $3, $4 }' | sort >theirs
		body "$@" -s "${keys[@]}" | sort >ours
		diff theirs ours
		[[ -s ours ]]
	done
}

@test "a flat table, which skips the system's inlined code, has the rows of one with trees" {
	cc -O2 -g "$SOURCE/tests/views/programs/lines.c" -o lines
	cgrec -q -- sh -c './lines; ./qsort 10'
	run -0 body --no-children -g none
	assert_contains "$output" "light (inlined)"
	assert_equal "$output" "$(body --no-children -g graph,100 | grep -E '^[0-9.]+% ')"
}
