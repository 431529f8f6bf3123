#!/usr/bin/env bats
# Samples count by their periods, and CPU time that none covers is a frame.
# shellcheck disable=SC2154 # run sets stderr
load helpers

# 100 ms: 40 in 40 samples, 20 in 200 light ones that are cut, and 40 that were not sampled.
setup() {
	common_setup
	make_data cg.data <<-END
	fact sampler perf
	40 main;long_job
	task 20 20 brief
	set period 100000
	set end 3
	200 start;short_job
	unsampled 30000000
	task 10 10 prog
	unsampled 10000000
	END
}

total_of() { awk '{ total += $NF } END { print total + 0 }'; }

@test "tables and trees weigh by period, and have what was not sampled under its command" {
	assert_text "$(body --no-children -g none -n)" <<-END
	40.00% 40 prog prog [.] long_job
	30.00% 0 brief [not sampled] [.] [not sampled]
	20.00% 200 brief prog [.] short_job
	10.00% 0 prog [not sampled] [.] [not sampled]
	END
	assert_equal "$(body --no-children -g none -s dso)" $'60.00% prog\n40.00% [not sampled]'
	assert_contains "$(body -g)" '30.00% 30.00% brief [not sampled] [.] [not sampled]'
	assert_contains "$(cgreport --format csv --no-children -s symbol)" '40.0000,0,40000000,0,[not sampled]'
	assert_contains "$(cgreport --butterfly --format csv)" 'start,short_job,20'
}

@test "the butterfly weighs the samples of an event whose period varies" {
	{
		printf 'app 7 1.0: %s cycles:\n\t10 light (/a)\n\t20 main (/a)\n\n' 100 100 100 100 100 100 100 100 100
		printf 'app 7 1.0: 8100 cycles:\n\t30 heavy (/a)\n\t20 main (/a)\n\n'
	} >text
	assert_equal "$(cgreport --butterfly --format csv text | sort | xargs)" 'caller,callee,count main,heavy,9 main,light,1'
}

@test "the header gives its share, and it is no sample and neither whole nor cut" {
	need jq
	run -0 cgreport
	assert_contains "$output" "# Samples: 240 "
	assert_contains "$output" "# Not sampled: 40.0 ms, 40.00% of the total; tasks that end within a period"
	assert_contains "$output" "# Stacks: 66.66% whole, 33.33% cut"
	assert_matches "$output" "callers +200 +33.33%"
	assert_equal "$(cgreport --summary --format json | jq -c '[.samples, .stacks.whole, .stacks.cut, (.by_event[0] | .unit, .period, .not_sampled_period, .whole_percent)]')" \
		'[240,40,200,"samples",100000000,40000000,66.66]'
	assert_equal "$("$BUILD/tests/libsample/weigh" cg.data)" "240 samples, 66.6% whole, 480 frames, 40000000 not sampled"
}

@test "the kernel's time is named as the cause, in place of the line of older recordings" {
	make_data cg.data <<-END
	fact sampler perf
	number user-time 30000000
	number kernel-time 10000000
	counter 0 3 cpu-clock:u
	30 main
	unsampled 10000000
	END
	run -0 cgreport
	assert_contains "$output" "Not sampled: 10.0 ms, 25.00% of the total; the kernel ran for 10.0 ms, which is sampled as root"
	assert_lacks "$output" "Unseen"
	assert_lacks "$output" "raise -F"
}

@test "a recording with nothing else still says that it has no samples" {
	printf 'fact sampler perf\nunsampled 3000000\n' | make_data cg.data
	assert_contains "$(cgreport)" "No samples: "
	assert_equal "$(folded)" "prog;[not sampled] 3"
	for format in script callgrind firefox chrome svg html pprof; do
		run -0 cgreport --format $format -o export
		assert_contains "$output" "no samples: "
	done
}

@test "folded counts are samples at the nominal rate, also after packing" {
	cgreport --pack -o packed.data
	for file in cg.data packed.data; do
		assert_text "$(folded $file)" <<-END
		brief;[cut];start;short_job 20
		brief;[not sampled] 30
		prog;[not sampled] 10
		prog;main;long_job 40
		END
	done
	assert_equal "$(folded | cgreport - --format folded)" "$(folded)"
}

@test "many light stacks neither vanish nor swell" {
	{
		echo 'fact sampler perf'
		echo 'set period 100000'
		seq -f '1 main;light;f%g' 1000
		echo 'set period 600000'
		seq -f '1 main;heavier;f%g' 1000
	} | make_data cg.data
	assert_equal "$(folded | grep -F ';light;' | total_of)" 100
	assert_equal "$(folded | grep -F ';heavier;' | total_of)" 600
	assert_lacks "$(folded)" " 0"
}

@test "filters by task apply to it, filters by code leave it out, and --time takes its part" {
	assert_equal "$(folded --comms brief | total_of)" 50
	assert_equal "$(folded --pid 10 | total_of)" 50
	assert_equal "$(body --no-children -g none --focus long_job)" "40.00% prog prog [.] long_job"
	assert_equal "$(folded --dsos prog | total_of)" 60
	assert_contains "$(body --no-children -g none --ignore 'not sampled' --percentage relative)" "66.67% prog"
	cgreport --pack --focus long_job -o packed.data
	assert_equal "$(folded packed.data)" "prog;main;long_job 40"
	# It was spent over the 240 ms before its record.
	assert_equal "$(folded --time +0,+0.06 | grep -F '[not sampled]' | total_of)" 10
}

@test "wall time includes it, also where the samples count cycles" {
	make_data cg.data <<-END
	counter 0 0 cycles
	set period 3000000
	10 main;run
	unsampled 15000000
	counter 3 1 off-cpu
	set period 20000000
	1 main;wait
	END
	assert_equal "$(folded --event wall)" $'prog;[not sampled] 5000\nprog;main;run 10000\nprog;main;wait 20000'
}

@test "pictures and exports hold it and weigh by period, or say that they cannot" {
	need jq
	run -0 cgreport --format svg
	assert_contains "$output" '[not sampled]&#10;(30.0 ms, 30.00%)'
	assert_contains "$output" 'short_job&#10;(20.0 ms, 20.00%)'
	assert_equal "$(cgreport --format html | sed -n '/^{"title"/{s|</script>||;p}' |
		jq -c '.profile.events[0] | [.unit, (.entries.weight | add), .bars > 0, (.quality | endswith("40.00% not sampled"))]')" '["ns",100000000,true,true]'
	assert_matches "$(cgreport --format callgrind)" $'not sampled.\n0 40000000\n.*totals: 100000000'
	for format in script firefox chrome; do
		run -0 --separate-stderr cgreport --format $format
		assert_lacks "$output" "not sampled"
		assert_contains "$stderr" "leaves it out. Not sampled: 40.0 ms, 40.00%"
	done
	assert_equal "$(cgreport -q --format firefox | jq -c '[.threads[].samples.weight | add | round]')" '[40,20]'
	need go
	cgreport -o profile.pb.gz
	assert_matches "$(go tool pprof -top profile.pb.gz)" '40ms 40.00% +[0-9.]+% +40ms 40.00%  .not sampled'
}

@test "callgrind's costs stay samples while all weigh the same" {
	printf 'fact sampler perf\n7 main\nunsampled 2600000\n' | make_data cg.data
	assert_matches "$(cgreport --format callgrind)" 'events: samples.*totals: 10$'
}

@test "a comparison takes neither light samples nor unsampled time for exact" {
	printf 'fact sampler perf\n100 main;job\nunsampled 2000000\n' | make_data base.data
	# With the mean period for each, 132 ms in 1,320 samples would seem to be beyond noise.
	printf 'fact sampler perf\n120 main;job\nset period 10000\n1200 main;job\nunsampled 6000000\n' | make_data cg.data
	assert_equal "$(body --diff base.data | grep -c ' noise ')" 2
	printf 'fact sampler perf\n100 main;job\nunsampled 60000000\n' | make_data cg.data
	assert_contains "$(body --diff base.data)" "2.00 ms 60.0 ms +2900.0% slower [.] [not sampled]"
}

@test "a recording equals its folded stacks, and is no slower than one that hid its kernel time" {
	folded >base.folded
	assert_equal "$(body --diff base.folded | grep -c '+0.00% .* noise')" 3
	printf '%s\n' 'fact sampler perf' 'number user-time 100000000' 'number kernel-time 90000000' \
		'counter 0 3 cpu-clock:u' '100 main' >old
	make_data old.data <old
	{ cat old && echo 'unsampled 90000000'; } | make_data new.data
	run -0 cgreport --diff old.data --fail-above 40 new.data
	assert_contains "$output" "Only one side measured"
	assert_contains "$output" "100 ms before, 100 ms now"
}

@test "cgrec, cgreport and libsample agree on what is whole, by time for waits" {
	need jq
	[[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"
	cc -O2 "$SOURCE/tests/report/programs/halves.c" -o halves
	run -0 cgrec --off-cpu -e cpu-clock -- ./halves
	local event percent shown=()
	while read -r event percent; do
		assert_contains "$("$BUILD/tests/libsample/weigh" cg.data "$event")" " $percent% whole"
		assert_contains "$(cgreport --event "$event")" "# Stacks: $percent"
		shown+=("$percent")
	done < <(cgreport --summary --format json | jq -r '.by_event[] | "\(.event) \(.whole_percent)"' |
		awk '{ printf "%s %.1f\n", $1, int($2 * 10 + 0.01) / 10 }')
	assert_contains "$output" " ${shown[0]}% whole stacks"
	if awk "BEGIN { exit !(${shown[1]} < ${shown[0]}) }"; then
		assert_contains "$output" "whole stacks (off-cpu: ${shown[1]}%)"
	fi
	assert_lacks "${shown[*]}" 100.0
}
