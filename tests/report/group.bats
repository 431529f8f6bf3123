#!/usr/bin/env bats
# --group, --hierarchy, --fields and --max-stack, on recordings whose every number is known.
load helpers

make_two_events() {
	make_data cg.data <<-'END'
	set period 1000
	counter 0 0 cycles
	60 main;stalls
	30 main;flows
	9 main;rare
	1 main
	set period 3000
	counter 0 0 instructions
	10 main;stalls
	25 main;flows
	15 main;rare
	END
}

@test "--group divides each event by the first, where both have enough samples" {
	make_two_events
	assert_contains "$(cgreport --group)" 'cycles  instructions  instructions per cycles  Command'
	assert_text "$(body --group -s symbol)" <<-'END'
	60.00% 20.00% 0.5 [.] stalls
	30.00% 50.00% 2.5 [.] flows
	9.00% 30.00% [.] rare
	1.00% 0.00% [.] main
	END
	assert_text "$(body --group -s symbol --children -n --percent-limit 55)" <<-'END'
	100.00% 100 100.00% 50 1.5 [.] main
	60.00% 60 20.00% 10 0.5 [.] stalls
	END
}

@test "an event that shared the PMU is scaled up for its ratio, also under a filter" {
	make_data cg.data <<-'END'
	set period 1000
	counter 0 0 cycles
	40 main;work
	counter 0 0 instructions
	20 main;work
	unsampled 60000
	END
	assert_equal "$(body --group -s symbol -S work)" '100.00% 25.00% 2 [.] work'
}

@test "--hierarchy puts each key under the one before, heaviest first" {
	make_example
	assert_text "$(cgreport --hierarchy -q -s dso,symbol --percent-limit 12)" <<-'END'
	    60.00%  prog
	       50.00%  [.] next_token
	    25.00%  libc.so.6
	       25.00%  [.] memcpy
	    15.00%  [kernel.kallsyms]
	       15.00%  [k] ksys_write
	END
}

@test "--fields gives those columns in that order, and then the other sort keys" {
	make_example
	assert_equal "$(body -F sample,symbol,overhead -s dso -g none | head -n 1)" '50 [.] next_token 50.00% prog'
	assert_equal "$(body -F overhead_children,overhead,sym -g none | grep parse)" '65.00% 10.00% [.] parse'
	run -2 cgreport -F overhead --format csv
}

@test "--max-stack keeps the innermost frames with their inlined functions, after the filters" {
	printf '%s\n' 'task 1 1 p' '3 a;b;c;d_[i];e' '2 a;f' '1 z;y;x' | make_data cg.data
	assert_text "$(folded --max-stack 2 --focus '^a$' | sort)" <<-'END'
	p;a;f 2
	p;c;d_[i];e 3
	END
}
