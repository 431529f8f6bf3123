#!/usr/bin/env bats
# --diff and --fail-above.
# shellcheck disable=SC2154 # run sets stderr
load helpers

setup() {
	common_setup
	make_data base.data <<-END
	700 main@old;steady@old
	200 main@old;grows.part.0@old
	100 main@old;dropped@old
	END
	make_data cg.data <<-END
	720 main@new;steady@new
	500 main@new;grows.isra.0@new
	3 main@new;rare@new
	END
}

@test "functions match across builds, and changes within noise are marked" {
	assert_text "$(body --diff base.data)" <<-END
	20.00% +30.00% 200 ms 500 ms +150.0% slower [.] grows
	10.00% -10.00% 100 ms 0 ns gone faster [.] dropped
	70.00% +2.00% 700 ms 720 ms +2.9% noise [.] steady
	0.00% +0.30% 0 ns 3.00 ms new noise [.] rare
	END
	assert_contains "$(body --diff base.data --children)" "+22.3% slower [.] main"
}

@test "CSV and JSON give the same verdicts" {
	need jq
	assert_matches "$(cgreport --diff base.data --format csv)" $'\ngrows,false,false,200,500,[^\n]*,30.0000,[^\n]*,slower\n'
	assert_equal "$(cgreport --diff base.data --format json | jq -c '[.total.delta_percent, .rows[].verdict]')" \
		'[22.3,"slower","faster","noise","noise"]'
}

@test "time is compared, whatever the sampling rate, and shares on request" {
	printf 'set period 10000000\n70 main;steady\n20 main;grows\n10 main;dropped\n' | make_data slow.data
	assert_equal "$(body --diff base.data slow.data | grep -c '+0.00% .* noise')" 3
	assert_equal "$(body --diff base.data base.data base.data | grep -c slower)" 3
	assert_equal "$(body --diff base.data base.data base.data --percentage relative | grep -c noise)" 3
}

@test "a recording compares with folded stacks by samples" {
	folded base.data >base.folded
	assert_contains "$(body --diff base.folded)" "+30.00% 200 500 +150.0% slower [.] grows"
}

@test "the gate exits with 3, after the report, and not for noise" {
	run -3 --separate-stderr cgreport --diff base.data --fail-above 25
	assert_contains "$output" slower
	assert_contains "$stderr" "grows grew by 30.00%"
	run -0 cgreport --diff base.data --fail-above 31
	run -0 cgreport --diff base.data --fail-above 0 --focus steady
	run -0 cgreport --diff cg.data --fail-above 0
	run -2 cgreport --fail-above 5
}

@test "the gate does not pass what it could not compare" {
	make_data empty.data </dev/null
	run -1 cgreport --diff base.data --fail-above 5 empty.data
	run -1 cgreport --diff missing.data --fail-above 5
	printf 'counter 0 0 cache-misses\n9 main\n' | make_data other.data
	run -1 cgreport --diff base.data other.data
	assert_contains "$output" "cannot be compared"
}
