#!/usr/bin/env bats
# Background recording and rotation of the whole system. Beside the timer, each recording takes a
# tracepoint that is hit a known number of times, so that no sample can go missing unseen.
# guests: amd64 arm64
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest
load ../output/samples

HIT=syscalls:sys_enter_getpriority

setup_file() {
	guest_prepare
	guest_cc -O2 -g "$SOURCE/tests/guest/programs/hits.c" -o hits
	guest_cc "$SOURCE/tests/record/programs/as_nobody.c" -o as_nobody
	echo "-F 99 -e cpu-clock,$HIT" >events
	guest_boot <<-'END'
		cp hits as_nobody /usr/local/bin
		events=$(cat events)
		mkdir -m 777 /tmp/out
		ask() { step $1 cgrec $2 -o /tmp/out/cg.data; }
		keep() { cp /tmp/out/cg.data$2 $1.data; }

		ask absent --status
		ask start "--start -a $events"
		hits 200
		ask dump --dump
		keep dumped
		ask second '--start -a'
		for request in status dump reset shutdown start; do
			step other_$request as_nobody cgrec --$request -o /tmp/out/cg.data
		done
		ask running --status
		hits 50
		ask reset --reset
		hits 70
		ask shutdown --shutdown
		keep finished
		ask ended --status

		ask doomed "--start $events"
		hits 90
		sleep 2
		pid=$(cgrec --status -o /tmp/out/cg.data | cut -d' ' -f2)
		kill -9 $pid
		while [ -e /proc/$pid ]; do sleep 0.1; done
		ask died --status
		ask again "--start -a $events"
		keep killed .old
		hits 30
		ask last --shutdown
		keep revived
		step left ls -A /tmp/out

		mkdir /tmp/timed /tmp/sized /tmp/kept /tmp/outbox
		printf '%s\n' '#!/bin/sh' 'cp "$1" /tmp/outbox' >/tmp/ship
		chmod +x /tmp/ship
		step timed cgrec -a $events --rotate 1 --on-rotate /tmp/ship \
			-o /tmp/timed/cg.data -- sh -c 'hits 1500 & hits 1500; wait'
		while pidof ship cp >/dev/null; do sleep 0.1; done
		step sized cgrec -a $events --rotate 1000 --max-size 32K \
			-o /tmp/sized/cg.data -- sh -c 'hits 2500 & hits 2500 & hits 2500; wait'
		step kept cgrec -a -F 99 --rotate 0.2 --keep 3 -o /tmp/kept/cg.data -- \
			sh -c 'until ls /tmp/kept | grep -qv 00[0-4]; do sleep 0.1; done'
		cp -r /tmp/kept /tmp/sized /tmp/outbox .
	END
}

# fold_event EVENT [OPTION]... FILE...
fold_event() {
	cgreport --symfs "$(guest_sysroot)" --debug-dir "$GUEST" --format folded --event "$@"
}

total() { awk '{ total += $NF } END { print total + 0 }'; }

# hits_in FILE...: those with their whole stack.
hits_in() { fold_event $HIT "$@" | grep '^hits;_start;.*;main;hit;' | total; }

@test "--start samples at once, and --dump writes out all so far" {
	guest_result absent 3
	guest_result start
	guest_result dump
	assert_equal "$(hits_in "$GUEST/dumped.data")" 200
}

@test "a second start is refused, and so is every request of another user" {
	local request
	guest_result second 125
	assert_contains "$stderr" 'already writing'
	for request in status dump reset shutdown; do
		guest_result "other_$request" 125
		assert_contains "$stderr" 'belongs to another user'
	done
	guest_result other_start 125
	assert_contains "$stderr" 'not yours'
	guest_result running
	assert_matches "$output" '^pid [0-9]+ running'
}

@test "--reset drops all before it and nothing after it, and --shutdown finishes the file" {
	guest_result reset
	guest_result shutdown
	assert_equal "$(hits_in "$GUEST/finished.data")" 70
	run -0 cgreport --summary "$GUEST/finished.data"
	assert_lacks "$output" 'cut short'
	guest_result ended 3
}

@test "after kill -9 the death is noticed, the data is kept, and a new recorder starts" {
	guest_result died 1
	assert_contains "$stderr" 'died; what it recorded until then is kept'
	assert_equal "$(hits_in "$GUEST/killed.data")" 90
	guest_result again
	guest_result last
	assert_equal "$(hits_in "$GUEST/revived.data")" 30
	guest_result left
	assert_equal "${output//$'\n'/ }" 'cg.data cg.data.old'
}

# assert_series STEP HITS FILE...: reads each file alone.
assert_series() {
	local file hits=0 samples=0 with_hits=0 count
	for file in "${@:3}"; do
		fold_event cpu-clock "$file" >>timer.folded 2>>problems
		count=$(hits_in "$file" 2>>problems)
		hits=$((hits + count)) with_hits=$((with_hits + (count > 0)))
		samples=$((samples + $(samples_in "$file")))
	done
	# A file may have no hit.
	assert_equal "$(grep -v 'no samples' problems)" ''
	assert_between "$with_hits" 3 1000
	assert_equal "$hits" "$2"
	guest_result "$1"
	assert_contains "$stderr" ' 0 lost'
	assert_equal "$samples" "$(samples_said "$stderr")"
	assert_share timer.folded 'kallsyms[]][+]0x' 0 1
}

@test "files rotated by time stand alone, and --on-rotate is given every sample" {
	assert_series timed 3000 "$GUEST"/outbox/*
}

@test "--keep leaves the newest files, which need none of those deleted" {
	local kept=("$GUEST"/kept/*)
	guest_result kept
	assert_equal "${#kept[@]}" 3
	assert_between "${kept[0]##*.}" 3 1000
	assert_equal "$((10#${kept[2]##*.} - 10#${kept[0]##*.}))" 2
	fold_event cpu-clock --idle "${kept[@]}" >kept.folded
	assert_share kept.folded '_[[]k[]]$' 10
	assert_share kept.folded 'kallsyms[]][+]0x' 0 1
}

@test "files rotated by size stand alone, stay within it, and hold every sample" {
	assert_series sized 7500 "$GUEST"/sized/*
	assert_equal "$(find "$GUEST/sized" -type f -size +32768c)" ''
}
