#!/usr/bin/env bats
# --diff and --fail-above.
# shellcheck disable=SC2154 # run sets stderr, and make_runs its arrays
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

# make_runs ARRAY FIRST:SECOND...: a recording for each pair of sample counts, named in the array.
make_runs() {
	local -n files=$1
	local counts
	files=()
	for counts in "${@:2}"; do
		files+=("$1${#files[@]}.data")
		printf '%s main;first\n%s main;second\n' "${counts%:*}" "${counts#*:}" | make_data "${files[-1]}"
	done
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
	assert_equal "$(body --diff base.data --sum base.data base.data | grep -c slower)" 3
	assert_equal "$(body --diff base.data --sum base.data base.data --percentage relative | grep -c '+0.00% .* noise')" 3
}

@test "runs are averaged, and their spread is the noise" {
	need jq
	make_runs before 1000:500 1002:300 998:700 1001:400 999:600
	make_runs after 1100:650 1102:850 1098:450
	assert_text "$(body "${before[@]/#/--diff=}" "${after[@]}")" <<-END
	66.67% +6.67% 1.00 s 1.10 s +10.0% slower [.] first
	33.33% +10.00% 500 ms 650 ms +30.0% noise [.] second
	END
	assert_equal "$(cgreport "${before[@]/#/--diff=}" "${after[@]}" --format json |
		jq -c '[.base_runs, .runs, (.rows[0] | .base_samples, .samples, .before, .now, .ratio)]')" \
		'[5,3,1000,1100,1000000000,1100000000,1.1]'
}

@test "shares are compared run by run, so a run that was slow throughout is no noise" {
	make_runs before 1000:1000 2000:2000 3000:3000
	make_runs after 1100:900 2200:1800 3300:2700
	assert_text "$(body "${before[@]/#/--diff=}" "${after[@]}" --percentage relative)" <<-END
	50.00% +5.00% 2.00 s 2.20 s +10.0% slower [.] first
	50.00% -5.00% 2.00 s 1.80 s -10.0% faster [.] second
	END
}

@test "a run that measured something else does not lower the mean" {
	printf 'counter 0 0 cache-misses\n9 main\n' | make_data other.data
	run -0 --separate-stderr body --diff base.data --diff other.data base.data
	assert_equal "$(grep -c '+0.00% .* noise' <<<"$output")" 3
	assert_contains "$stderr" "other.data has no samples of 'cpu-clock', and is left out"
	run -1 cgreport --diff base.data --diff other.data --fail-above 50 base.data
	assert_contains "$output" "cannot judge: other.data has no samples of 'cpu-clock'"
}

@test "a recording compares with folded stacks by samples" {
	folded base.data >base.folded
	assert_contains "$(body --diff base.folded)" "+30.00% 200 500 +150.0% slower [.] grows"
}

@test "the gate exits with 3, after the report, and not for noise" {
	run -3 --separate-stderr cgreport --diff base.data --fail-above 25
	assert_contains "$output" slower
	assert_contains "$stderr" "grows grew by 30.00%"
	run -0 cgreport --diff base.data --fail-above 36
	run -0 cgreport --diff base.data --fail-above 14 --focus steady
	run -3 cgreport --diff base.data --fail-above 20 --children
	assert_contains "$output" "grows grew by 30.00%"
	run -3 cgreport --diff base.data --diff base.data --diff base.data --fail-above 25
	assert_contains "$output" "grows grew by 30.00%"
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

@test "the gate does not pass when a filter matches nothing" {
	local filter
	for filter in --symbols=grwos --symbols=steady,grwos --focus=grwos --comms=other --tid=7 \
		--time=1,2 --symbols=dropped --ignore=main; do
		run -1 cgreport --diff base.data --fail-above 50 "$filter"
		assert_contains "$output" "cannot judge"
	done
	run -1 cgreport --diff base.data --fail-above 50 --symbols grows --percentage relative
	assert_contains "$output" "always 100%"
	run -0 cgreport --diff base.data --fail-above 50 --ignore absent
}

@test "the gate does not pass a file that is cut, on either side" {
	{ echo 'number incomplete 1' && echo '1000 main;steady'; } | make_data packed.data
	head -c -1 cg.data >cut.data
	run -1 cgreport --diff base.data --fail-above 50 cut.data
	run -1 cgreport --diff base.data --fail-above 50 base.data packed.data
	assert_contains "$output" "a file of the profile is cut"
	run -1 cgreport --diff packed.data --fail-above 50 base.data
	assert_contains "$output" "a file of the base is cut"
	assert_contains "$output" "The base was only partly read"
}

@test "the gate minds lost samples if they could change its outcome" {
	lossy() { printf 'loss 0 %s\n700 main;steady\n200 main;grows\n100 main;dropped\n' "$1" | make_data lossy.data; }
	lossy 5
	run -0 cgreport --diff base.data --fail-above 15 lossy.data
	lossy 80
	run -1 cgreport --diff base.data --fail-above 15 lossy.data
	assert_contains "$output" "in the profile, 80 samples were lost to a full ring, which could change the outcome; record with a larger -m"
	run -1 cgreport --diff lossy.data --fail-above 25 cg.data
	assert_contains "$output" "in the base, 80 samples"
	lossy 0
	run -1 cgreport --diff base.data --fail-above 50 lossy.data
	assert_contains "$output" "some samples were lost"
}

@test "with too few samples the gate says how many it needs, and those are enough" {
	make_runs few 500:500 565:565
	run -1 cgreport --diff "${few[0]}" --fail-above 5 "${few[1]}"
	assert_matches "$output" 'the total changed by \+13.00%.* needs about ([0-9,]+) samples on each side, or ([0-9]+) runs'
	local half=$((${BASH_REMATCH[1]//,/} / 2)) runs=${BASH_REMATCH[2]} same=() slower=()
	make_runs many $half:$half $((half * 113 / 100)):$((half * 113 / 100))
	run -3 cgreport --diff "${many[0]}" --fail-above 5 "${many[1]}"
	run -0 cgreport --diff "${many[0]}" --fail-above 5 "${many[0]}"
	while ((runs--)); do same+=("${few[0]}") slower+=("${few[1]}"); done
	run -3 cgreport "${same[@]/#/--diff=}" --fail-above 5 "${slower[@]}"
	run -0 cgreport "${same[@]/#/--diff=}" --fail-above 5 "${same[@]}"
	run -1 cgreport --diff cg.data --fail-above 0
	assert_contains "$output" "give a limit above 0"
}

@test "with runs that differ too much the gate says how many it needs, and those are enough" {
	make_runs some 950:950 1000:1000 1050:1050
	run -1 cgreport "${some[@]/#/--diff=}" --fail-above 5 "${some[@]}"
	assert_matches "$output" 'needs about ([0-9]+) runs on each side'
	local runs=${BASH_REMATCH[1]} more=()
	while ((${#more[@]} < runs)); do more+=("${some[@]}"); done
	run -0 cgreport "${more[@]/#/--diff=}" --fail-above 5 "${more[@]}"
}

@test "exact counts need no margin" {
	printf 'counter 4 0 calls\n100 main;first\n' | make_data base.data
	printf 'counter 4 0 calls\n101 main;first\n' | make_data cg.data
	run -0 cgreport --diff base.data --fail-above 0 base.data
	run -0 cgreport --diff base.data --fail-above 1
	run -3 cgreport --diff base.data --fail-above 0.9
}

@test "waiting time is that of the function that waits" {
	waits() {
		make_data "$1" <<-END
		counter 3 1 off-cpu
		$2 main;ask_database;read@libc.so.6;ksys_read_[k];schedule_[k];__schedule_[k]
		$3 main;rest;usleep;__nanosleep;do_nanosleep_[k];schedule_[k];__schedule_[k]
		100 kthread_[k];worker_thread_[k];schedule_[k];__schedule_[k]
		END
	}
	waits base.data 100 300
	waits cg.data 300 100
	assert_text "$(body --diff base.data)" <<-END
	20.00% +40.00% 100 ms 300 ms +200.0% slower [.] ask_database
	60.00% -40.00% 300 ms 100 ms -66.7% faster [.] rest
	20.00% +0.00% 100 ms 100 ms +0.0% noise [k] worker_thread
	END
	waits cg.data 300 300
	run -3 --separate-stderr cgreport --diff base.data --fail-above 10
	assert_contains "$stderr" "ask_database grew by 40.00%"
	run -3 --separate-stderr cgreport --diff base.data --fail-above 10 --children
	assert_contains "$stderr" "ask_database grew by 40.00%"
}

@test "one long wait that triples is slower, and one that grows a little needs more runs" {
	wait_for() { printf 'counter 3 1 off-cpu\nset period %s\n1 main;ask;schedule_[k]\n' $(($1 * 1000000)) | make_data "$1.data"; }
	wait_for 1000
	wait_for 1200
	wait_for 3000
	run -3 cgreport --diff 1000.data --fail-above 10 3000.data
	assert_contains "$output" "ask grew by 200.00%"
	run -1 cgreport --diff 1000.data --fail-above 10 1200.data
	assert_contains "$output" "needs about 20 runs"
	run -3 cgreport --diff 1000.data --diff 1000.data --fail-above 10 1200.data 1200.data
}

@test "a quoted pattern gives the base's runs, and one that the shell expanded is refused" {
	local before after
	make_runs before 500:500 510:500 490:500
	make_runs after 800:500 810:500 790:500
	run -3 cgreport --diff 'before*.data' --fail-above 10 after*.data
	assert_contains "$output" "Runs: 3 before, 3 now"
	run -2 cgreport --diff before*.data --fail-above 10 after*.data
	assert_contains "$output" "before1.data would count as a new run"
	run -0 cgreport --diff before0.data -i before1.data -i after0.data
	run -0 cgreport --diff before0.data after*.data
	run -0 cgreport --diff before0.data before1.data before2.data
	run -1 cgreport --diff 'none*.data' after0.data
	assert_contains "$output" 'none*.data'
}

@test "the gate does not take runs that were packed together for one" {
	local before after
	make_runs before 500:500 510:500 490:500
	make_runs after 800:500
	cgreport --pack -o all.data "${before[@]}"
	cgreport --pack -o again.data all.data
	for packed in all.data again.data; do
		run -1 cgreport --diff $packed --fail-above 10 "${after[@]}"
		assert_contains "$output" "added up 3 recordings in a file of the base"
	done
	run -0 cgreport --diff all.data --sum --fail-above 10 "${before[@]}"
	run -0 cgreport --diff all.data --fail-above 10 again.data
	for file in "${before[@]}"; do cgreport --pack -o "packed-$file" "$file"; done
	run -3 cgreport --diff 'packed-*' --fail-above 10 "${after[@]}"
}

# make_waits FILE MS TID:STACK:MS...: a run of that length, with the waits of its threads.
make_waits() {
	local wait tid stack ms
	{
		printf 'number duration %s000000\ncounter 3 1 off-cpu\n' "$2"
		for wait in "${@:3}"; do
			IFS=: read -r tid stack ms <<<"$wait"
			printf 'task 10 %s prog\n%s %s\n' "$tid" "$ms" "$stack"
		done
	} | make_data "$1"
}

@test "a comparison names the wait that grew, and not the idle threads that sat through it" {
	make_waits base.data 1000 10:fetch:400 10:commit:600 1{1,2,3}:park:1000
	make_waits cg.data 1500 10:fetch:900 10:commit:600 1{1,2,3}:park:1500
	for format in text json svg html; do
		run -3 --separate-stderr cgreport --diff base.data --diff base.data --fail-above 20 --format $format cg.data cg.data
		assert_contains "$stderr" "fetch grew by 50.00%"
	done
	assert_contains "$(cgreport --diff base.data)" "have 4.50 s more, left out"
	assert_contains "$(body --diff base.data --idle)" "3.00 s 4.50 s +50.0% slower [.] park"
}

@test "a comparison keeps a thread that became idle, or that outlasts the workers" {
	make_waits base.data 1000 10:fetch:400 10:commit:600 11:park:1000 12:park:500 12:lock:500
	make_waits cg.data 1000 10:fetch:400 10:commit:600 11:park:1000 12:park:1000
	assert_contains "$(body --diff base.data)" "1.50 s 2.00 s +33.3% slower [.] park"
	make_waits cg.data 1000 10:fetch:400 10:commit:600 11:park:1000 12:stuck:1000
	assert_contains "$(body --diff base.data)" "0 ns 1.00 s new slower [.] stuck"
	make_waits base.data 1000 10:ask:1000 11:prepare:300
	make_waits cg.data 2000 10:ask:2000 11:prepare:300
	run -3 cgreport --diff base.data --fail-above 20
	assert_contains "$output" "ask grew by"
}
