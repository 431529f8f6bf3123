#!/usr/bin/env bats
# What is sampled, and when.
load record

@test "a 70:30 split is seen so in each call-graph mode" {
	for mode in auto dwarf dwarf,4096; do
		cgrec -q --timer --call-graph $mode -- ./workload split 300
		fold_samples
		assert_share folded ';main;run_split;seventy;burn' 63 77
		assert_share folded ';main;run_split;thirty;burn' 23 37
	done
	cc -O2 -fno-omit-frame-pointer -pthread "$PROGRAMS/workload.c" -o framed
	cgrec -q --timer --call-graph fp -- ./framed split 300
	fold_samples
	assert_share folded ';main;run_split;seventy;burn' 60 77
	cgrec -q --timer --call-graph none -- ./workload split 100
	fold_samples
	assert_share folded '^workload;burn$' 85
}

@test "an ordinary user gets whole stacks too" {
	as_user cgrec -q -- ./workload split 200
	fold_samples --ignore 'not sampled'
	assert_share folded '^workload;_start;.*;main;run_split;' 97
}

# The median time between samples, in microseconds. Their number would not do: in a virtual
# machine the timer also runs while the host has taken the CPU, and the program's clock does not.
median_gap() {
	cgreport --format script |
		awk '/^workload/ { if (last) printf "%.0f\n", ($4 - last) * 1e6; last = $4 + 0 }' |
		sort -n | awk '{ gaps[NR] = $1 } END { print gaps[int((NR + 1) / 2)] }'
}

@test "-F and -c set the rate" {
	cgrec -q --timer -F 1500 -- ./workload split 250
	assert_between "$(median_gap)" 600 730
	cgrec -q -e cpu-clock -c 400000 -- ./workload split 100
	assert_between "$(median_gap)" 360 440
}

@test "threads, forks and execs are followed" {
	cgrec -q --timer -- sh -c './workload family 100; exit'
	fold_samples
	assert_share folded '^workload;.*;thread_main;in_thread;burn' 38 58
	assert_share folded '^workload;.*;main;run_family;in_child;burn' 38 58
}

@test "-e takes several events, with modifiers" {
	cgrec -q -e cpu-clock:u,faults -c 1000000 -- ./workload split 50
	fold_samples --event cpu-clock:u
	assert_share folded '_[[]k[]]' 0 0
	assert_share folded ';burn' 90
	cgrec -q -e page-faults -c 1 -- ./workload split 0
	assert_equal "$(summary event)" page-faults
	assert_between "$(summary samples)" 20 500
}

@test "-p samples every thread of a running process, and ends with it" {
	./workload later 100 &
	wait_until test -e tid
	cgrec -q --timer -p $! &
	wait_until test -e cg.data
	touch go
	wait $!
	fold_samples
	assert_share folded '^workload;.*;main;run_later;shown;burn' 30 65
	assert_share folded '^workload;.*;in_thread;burn' 30 65
}

@test "-t samples one thread" {
	./workload later 100 &
	wait_until test -e tid
	cgrec -q --timer -t "$(<tid)" &
	wait_until test -e cg.data
	touch go
	wait $!
	fold_samples
	assert_share folded ';in_thread;burn' 85
	assert_share folded shown 0 0
}

@test "threads that start during the attach are each sampled, and only once" {
	./workload spawning 10 &
	wait_until test -e ready
	touch spawn
	# With small dumps the rings hold every sample, so a shortfall cannot be loss.
	cgrec --timer --call-graph auto,4096 -m 512 -p $! &
	wait_until test -e cg.data
	touch go
	wait $!
	fold_samples
	assert_between "$(folded_weight in_thread)" 500 660
	run -0 cgreport --stdio -s tid -g none --no-children --percent-limit 0 --focus in_thread
	assert_equal "$(grep -c '^ *[0-9.]*%' <<<"$output")" 60
}

@test "with -p a command only times the recording, and a signal ends one without" {
	./workload until 5 &
	local target=$!
	wait_until test -e ready
	run -4 cgrec -p $target -- sh -c './workload split 100; exit 4'
	fold_samples
	assert_share folded ';shown;burn' 85
	assert_share folded seventy 0 0
	rm cg.data
	cgrec -q -p $target &
	wait_until has_samples
	kill -INT $!
	wait $!
	touch stop
	wait $target
}

@test "--paused leaves sampling to SIGUSR1 and SIGUSR2" {
	for sampler in perf preload; do
		cgrec -q --sampler $sampler --paused -- ./workload toggle 100
		fold_samples
		assert_share folded ';main;run_toggle;shown;burn' 85
	done
}

@test "-D skips the start, and code that was mapped meanwhile still has names" {
	cgrec -q --timer -D 600000 -- ./workload split 20
	assert_equal "$(summary samples)" 0
	rm cg.data
	cgrec -q --timer -D 200 -- ./workload until 5 &
	wait_until has_samples
	touch stop
	wait $!
	fold_samples
	assert_share folded ';main;run_until_stopped;shown;burn' 90
}

@test "--duration ends the recording and the command" {
	run -0 cgrec --timer --duration 0.6 -- ./workload until 5
	assert_between "$(summary samples)" 1 1200
	run ! kill -0 "$(<ready)"
}

@test "samples that find the ring full are counted, also at the very end" {
	# shellcheck disable=SC2016 # for the inner shell
	local script='kill -STOP $PPID; ./workload split 200; kill -CONT $PPID' runner
	for runner in env as_user 'on_other_kernel KERNEL=504'; do
		rm -f cg.data
		# shellcheck disable=SC2086 # several words
		run -0 $runner cgrec --timer -m 16 -- sh -c "$script"
		assert_contains "$output" "the kernel dropped"
		assert_between "$(summary lost)" 150 260
		assert_between $(($(summary lost) + $(summary samples))) 170 270
	done
}

@test "code that was mapped while the rings were full keeps its names" {
	# shellcheck disable=SC2016 # for the inner shell
	cgrec -q --timer -- sh -c 'kill -STOP $PPID; ./workload split 150
		./workload until 5 & while ! test -e ready; do :; done
		kill -CONT $PPID; wait' 3>&- &
	wait_until has_shown
	touch stop
	wait $!
	fold_samples --symbols burn --focus shown
	assert_share folded ';main;run_until_stopped;shown;burn' 99
}

@test "after kill -9 of cgrec the program runs on, and the file opens" {
	for sampler in perf preload; do
		rm -f ready stop 'done' cg.data
		cgrec -q --sampler $sampler -- ./workload until 5 3>&- &
		wait_until has_samples
		kill -9 $!
		finish $!
		touch stop
		wait_until test -e 'done'
		fold_samples
		assert_share folded ';shown;burn' 90
	done
}

@test "a crowd of threads keeps its session and priority, and every sample is stored or counted" {
	touch spawn go
	for runner in env as_user; do
		rm -f cg.data ready used
		# shellcheck disable=SC2016 # for the inner shell
		run -0 --separate-stderr $runner cgrec -q --timer -c 1000000 -- \
			sh -c './workload spawning 5; cut -d" " -f5,6,19,41 /proc/$$/stat'
		assert_equal "$output" "$(cut -d' ' -f5,6,19,41 /proc/$$/stat)"
		assert_between $(($(summary lost) + $(summary samples))) 200 420
	done
}

# Of the recorder whose id is in the file "recorder".
find_drain() { pgrep -x -P "$(<recorder)" cgrec-drain >drain; }

has_own_session() { [[ $(cut -d' ' -f6 "/proc/$1/stat") == "$1" ]]; }

has_more_samples_than() { (($(summary samples 2>/dev/null) > $1)); }

@test "a crowd is drained from another session, which may be stopped, and either process killed" {
	need pgrep
	[[ $(cat /proc/sys/kernel/sched_autogroup_enabled) == 1 ]] || skip "needs autogroup scheduling"
	cc -O2 -pthread "$SOURCE/bench/programs/crowd.c" -o crowd
	for victim in none recorder drain stopped; do
		rm -f cg.data recorder program
		touch recorder
		chmod a+w recorder
		# shellcheck disable=SC2016 # for the inner shell
		as_user prlimit --rtprio=0 setsid -w cgrec -q -- \
			sh -c 'echo $$ >program; echo $PPID >recorder; exec ./crowd $((8 * $(nproc) + 16)) 30' 3>&- &
		wait_until test -s recorder
		wait_until find_drain
		wait_until has_own_session "$(<drain)"
		wait_until has_samples
		case $victim in
		recorder | drain) kill -KILL "$(<$victim)" ;;
		stopped) kill -STOP "$(<drain)" ;;
		esac
		[[ $victim == none || $victim == recorder ]] ||
			wait_until has_more_samples_than $(($(summary samples) + 500))
		kill "$(<program)"
		finish $!
		wait_until has_ended "$(<drain)"
		fold_samples
		assert_share folded 'clone3?;start_thread;run;work' 80
	done
}

user_ticks() { cut -d' ' -f14 "/proc/$1/stat"; }

has_used_ticks() { (($(user_ticks "$1") >= $2)); }

@test "samples that a crowd loses at its very end are counted" {
	need pgrep
	[[ $(cat /proc/sys/kernel/sched_autogroup_enabled) == 1 ]] || skip "needs autogroup scheduling"
	cc -O2 -pthread "$SOURCE/bench/programs/crowd.c" -o crowd
	# shellcheck disable=SC2016 # for the inner shell
	as_user prlimit --rtprio=0 setsid -w cgrec -q --timer -m 64 -- \
		sh -c 'echo $$ >program; echo $PPID >recorder; exec ./crowd $((8 * $(nproc) + 16)) 30' 3>&- &
	wait_until test -s recorder
	wait_until find_drain
	wait_until has_own_session "$(<drain)"
	kill -STOP "$(<recorder)" "$(<drain)"
	wait_until has_used_ticks "$(<program)" $(($(user_ticks "$(<program)") + 60))
	kill "$(<program)"
	wait_until has_ended "$(<program)"
	kill -CONT "$(<recorder)"
	finish $!
	assert_between "$(summary lost)" 300 1000000
}
