#!/usr/bin/env bats
# Exact calls, probe hits, function graphs and coverage.
load helpers

make_counts() {
	make_data cg.data <<-END
	${1:-set cpu 0}
	counter 4 0 calls
	1 _start;main#main.c:3
	1 main#main.c:4;fib#fib.c:1
	21890 fib#fib.c:2;fib#fib.c:1
	0 unused#fib.c:9
	0 spare#spare.c:1
	END
}

@test "exact counts are shown edge by edge" {
	make_counts
	assert_text "$(cgreport --butterfly --format csv)" <<-END
	caller,callee,count
	fib,fib,21890
	main,fib,1
	_start,main,1
	END
	assert_contains "$(cgreport --butterfly)" "The numbers are exact calls"
	assert_equal "$(body -s symbol | xargs)" \
		"100.00% 21891 [.] fib | ---fib | |--21890--fib | --1--main 0.00% 1 [.] main | ---main _start"
	assert_contains "$(cgreport --summary --format json)" '"calls": 21892,'
}

@test "counts are lower bounds once events were lost" {
	make_counts "loss 4 12"
	for view in --stdio --butterfly --coverage; do
		run -0 cgreport $view
		assert_contains "$output" "12 events were lost"
		assert_contains "$output" "lower bounds"
		assert_lacks "$output" "exact"
	done
}

@test "coverage lists what never ran, and the share by file" {
	make_counts
	assert_text "$(body --coverage)" <<-END
	50.00% 1 2 fib.c
	100.00% 1 1 main.c
	0.00% 0 1 spare.c
	unused fib.c:9
	spare spare.c:1
	END
	assert_contains "$(cgreport --coverage --format csv)" "fib,prog,fib.c,1,21891"
	assert_contains "$(cgreport --coverage --format json)" '"ran": 2,'
	make_example
	run -1 cgreport --coverage
	assert_contains "$output" "cgrec --count-calls"
}

@test "hits are shown by probe and by caller" {
	make_data cg.data <<-END
	set period 1
	counter 2 0 lookup
	999 main;often;lookup
	1 main;seldom;lookup
	counter 2 0 store:4
	3 main;store
	counter 2 0 never
	END
	run -0 cgreport
	assert_contains "$output" "# Hits: 1000  of probe 'lookup'"
	assert_contains "$output" "# Hits: 3  of probe 'store:4'"
	assert_contains "$output" "# Hits: 0  of probe 'never'"
	assert_contains "$output" "|--999--often"
	assert_contains "$output" " --1--seldom"
	assert_equal "$(folded | xargs)" "prog;main;often;lookup 999 prog;main;seldom;lookup 1 prog;main;store 3"
	assert_equal "$(folded --event store:4)" "prog;main;store 3"
}

@test "a function graph has self time, total time and calls" {
	make_data cg.data <<-END
	counter 5 1 function_graph
	set period 2000000
	3 vfs_read_[k]
	set period 6000000
	12 vfs_read_[k];copy_[k]
	END
	assert_text "$(body -g none -s symbol)" <<-END
	100.00% 25.00% 8.00 ms 2.00 ms 3 [k] vfs_read
	75.00% 75.00% 6.00 ms 6.00 ms 12 [k] copy
	END
	assert_contains "$(folded)" "prog;vfs_read_[k];copy_[k] 6000"
	assert_contains "$(cgreport --butterfly --format csv)" "vfs_read,copy,12"
}

@test "counts from a recording that was cut short are lower bounds" {
	make_data whole.data <<-END
	counter 5 1 function_graph
	3 vfs_read_[k]
	END
	# A second recording has only begun.
	{ cat whole.data && head -c 20 whole.data; } >cg.data
	assert_contains "$(cgreport --butterfly)" 'Since the input is incomplete, the counts are lower bounds'
	assert_lacks "$(cgreport --butterfly whole.data)" 'lower bounds'
	cgreport --pack -o packed.data
	assert_matches "$(cgreport --butterfly packed.data)" 'lower bounds'
	assert_contains "$(cgreport --stdio packed.data)" 'packed from a file that was cut short'
}
