#!/usr/bin/env bats
# How the default views treat the threads of a program.
load helpers

@test "the threads of one program share one tree, even those sampled before its main thread" {
	make_data cg.data <<-'END'
	task 10 11 pool-1
	40 run;work
	task 10 10 server
	10 main;accept
	task 10 12 pool-2
	30 run;work
	task 20 21 pool-1
	15 run;work
	task 20 22 pool-2
	5 run;work
	END
	run -0 body --stdio
	assert_contains "$output" "70.00% 70.00% server prog [.] work"
	assert_contains "$output" "20.00% 20.00% pool-* prog [.] work"
	assert_contains "$(cgreport)" "-s comm,dso,sym keeps them apart"
	assert_contains "$(body -s comm,dso,sym)" "55.00% 55.00% pool-1 prog [.] work"
	assert_contains "$(body --comms pool-2)" "35.00% 35.00% pool-2 prog [.] work"
	assert_contains "$(cgreport --format svg)" "<title>server&#10;(80 samples"
	assert_contains "$(folded)" "pool-1;run;work 55"
	assert_lacks "$(cgreport --format csv)" 'pool-*'
}

# A second of a busy thread that waits for a lock, beside two that sleep throughout.
make_pool() {
	make_data cg.data <<-'END'
	number duration 1000000000
	700 main;work
	counter 3 1 off-cpu
	300 main;lock
	set period 1000000000
	task 10 11 prog
	1 run;park
	task 10 12 prog
	1 run;park
	task 20 20 sleep
	1 main;nanosleep
	END
}

@test "waiting time leaves out the threads that were idle beside a busy one, and says so" {
	make_pool
	run -0 cgreport -e off-cpu
	assert_contains "$output" "Idle: threads that stayed in one wait throughout have 2.00 s more"
	assert_lacks "$output" park
	assert_text "$(body -e off-cpu --no-children -g none -s sym)" <<-END
	76.92% 1.00 s [.] nanosleep
	23.08% 300 ms [.] lock
	END
	for request in --idle "--tid 11" "--focus park" "--format csv" "--format folded"; do
		# shellcheck disable=SC2086
		assert_contains "$(cgreport -e off-cpu $request)" park
	done
}

@test "a program whose threads are all stuck shows where" {
	make_data cg.data <<-'END'
	number duration 1000000000
	counter 3 1 off-cpu
	set period 1000000000
	1 main;lock_a
	task 10 11 prog
	1 run;lock_b
	END
	assert_equal "$(body -e off-cpu --no-children -g none -s sym | wc -l)" 2
}

@test "the brief view keeps a long template's own name" {
	make_data cg.data <<<"10 main;void shop::Cart<$(printf 'std::less<Item>, %.0s' {1..9})int>::add<int>(int)"
	assert_contains "$(body)" "100.00% 100.00% prog prog [.] shop::Cart::add"
	assert_contains "$(body --no-children)" "int>::add<int>(int)"
}
