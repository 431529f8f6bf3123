#!/usr/bin/env bats
# What the header and the summary say of quality, loss and empty recordings.
# shellcheck disable=SC2154 # run sets stderr
load helpers

@test "cut stacks and missing names are counted by library, with cause and remedy" {
	need jq
	make_data cg.data <<-END
	70 main;work
	10 main;?@libz.so;callback;?@libz.so
	set end 3
	15 inner@libasm.so;leaf
	set end 8
	5 inner@libfp.so
	END
	run -0 cgreport
	assert_contains "$output" "# Stacks: 80.00% whole, 20.00% cut"
	assert_matches "$output" '# callers +15 +15.00% +libasm.so +- +no unwind rule; build it with'
	assert_matches "$output" '# names +10 +10.00% +libz.so'
	assert_matches "$output" '# callers +5 +5.00% +libfp.so +- +the frame-pointer chain ended; record'
	assert_equal "$(cgreport --summary --format json | jq -c '[.stacks, .missing[].samples]')" \
		'[{"whole":80,"stitched":0,"cut":20},15,10,5]'
}

@test "the summary has the promised keys" {
	need jq
	make_example
	assert_equal "$(cgreport --summary --format json |
		jq -c '[.arch, .event, .samples, .lost, .stacks.whole, .events, .calls]')" \
		'["x86_64","cpu-clock",100,0,100,{},0]'
	assert_equal "$(cgreport --summary --format csv | tail -n 1)" "x86_64,cpu-clock,100,0,100,0,0,0"
}

@test "loss and throttling come with their remedies, on stderr where there is no header" {
	printf 'loss 0 1200\nloss 1 34\n5 main\n' | make_data cg.data
	for view in --stdio --butterfly --summary --annotate=main; do
		run -0 cgreport $view
		assert_contains "$output" "# Total Lost Samples: 1200"
		assert_contains "$output" "1,200 samples were lost to a full ring; record with a larger -m"
		assert_matches "$output" "34 samples.*throttled.*perf_event_max_sample_rate"
	done
	assert_lacks "$(cgreport -q --annotate main)" "# "
	run -0 --separate-stderr folded
	assert_equal "$output" "prog;main 5"
	assert_contains "$stderr" "1,200 samples were lost"
	run -0 --separate-stderr cgreport --summary --format csv
	assert_contains "$stderr" "1,200 samples were lost to a full ring; record with a larger -m"
}

@test "so they do in the summary's JSON" {
	need jq
	printf 'loss 0 1200\nloss 1 34\n5 main\n' | make_data cg.data
	run -0 cgreport --summary --format json
	assert_equal "$(jq -c '[.losses[] | [.what, .count, .more]]' <<<"$output")" \
		'[["ring",1200,false],["throttled",34,false]]'
	assert_contains "$(jq -r '.losses[1].remedy' <<<"$output")" perf_event_max_sample_rate
}

@test "so do those of a comparison's base" {
	printf 'loss 0 1200\n5 main\n' | make_data base.data
	make_data cg.data <<<'5 main'
	for format in text csv json svg html; do
		run -0 cgreport --diff base.data --format $format
		assert_contains "$output" "1,200 samples were lost to a full ring, in the base; record with a larger -m"
	done
}

@test "CPU time unseen in the kernel, notes and the CPU are shown, but never 0 MHz" {
	make_data cg.data <<-END
	counter 0 3 cpu-clock:u
	number user-time 750000000
	number kernel-time 250000000
	number cpu-khz 0
	fact cpu-model Cortex-A7
	fact note a word of warning
	5 main
	END
	run -0 cgreport
	assert_contains "$output" "Unseen in the kernel: 250 ms, 25.0% of the CPU time"
	assert_contains "$output" "# CPU: Cortex-A7"
	assert_contains "$output" "# Note: a word of warning"
	assert_lacks "$output" MHz
}

@test "a recording with no samples says why" {
	printf 'number duration 2000000000\nnumber user-time 1000000\n' | make_data waited.data
	printf 'number duration 900000\nnumber user-time 800000\n' | make_data short.data
	run -0 cgreport waited.data
	assert_matches "$output" "No samples: the program mostly waited.*--off-cpu"
	run -0 --separate-stderr folded short.data
	assert_matches "$stderr" "no samples: .* too short .* -F"
}

@test "the remedy for loss names -c to whoever recorded with it" {
	printf 'set frequency 0\ncounter 0 0 cycles\nloss 0 7\nloss 1 7\nloss 2 7\nloss 3 7\n3 main\n' | make_data cg.data
	run -0 cgreport
	assert_equal "$(grep -c 'a larger -c' <<<"$output")" 4
	assert_lacks "$output" -F
}

@test "-q hides no loss" {
	printf 'loss 0 7\n3 main\n' | make_data cg.data
	for format in text folded; do
		run -0 --separate-stderr cgreport -q --format $format
		assert_contains "$stderr" "7 samples were lost"
	done
}
