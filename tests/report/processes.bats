#!/usr/bin/env bats
# The tree of processes, --latency, and cgrec --children.
# shellcheck disable=SC2016 # the inner shells and jq have variables too
load helpers

MS=1000000

teardown() {
	touch stop
	wait
}

tree() { cgreport --analysis processes --format json "${@:2}" | jq -r "$1"; }

# Two compilers side by side for 100 ms, and then a linker alone for as long.
make_build() {
	{
		printf '%s\n' 'fact sampler perf' 'task 1 1 make' 'process 2 0' 'process 3 0 make TOKEN=secret' \
			'task 2 2 make' 'process 1 1' 'task 2 2 cc' 'process 2 1' 'process 3 1 cc a.c' \
			'task 3 3 make' 'process 1 1' 'task 3 3 cc' 'process 2 1'
		for ((i = 1; i <= 100; i++)); do
			for pid in 2 3; do
				printf '%s\n' "set time $(((100000 + i) * MS))" "set cpu $pid" "task $pid $pid cc" '1 main;compile'
			done
		done
		printf '%s\n' 'process 4 1' 'task 2 2 cc' 'process 4 1' 'task 4 4 make' 'process 1 1' 'task 4 4 ld' \
			'process 2 1' 'process 3 1 ld a.o' '100 main;link' 'process 4 1'
	} | make_data cg.data
}

@test "the tree has each process's command line, life and CPU time" {
	make_build
	assert_text "$(body --analysis processes)" <<-END
	Processes
	PID Start Elapsed CPU With children Command
	1 100.000000 > 201 ms 0 300 ms make TOKEN=secret
	2 100.000000 101 ms 100 ms - cc a.c
	3 100.000000 101 ms 100 ms - cc [arguments unknown]
	4 100.101000 100 ms 100 ms - ld a.o
	END
	assert_equal "$(tree '.processes[].pid' --comms cc | xargs)" '2 3'
}

@test "arguments stay out of pages and packs, unless they are asked for" {
	make_build
	cgreport --pack -o packed.data
	assert_equal "$(tree '.processes[].comm' packed.data | xargs)" 'make cc cc ld'
	run -0 cgreport --analysis processes packed.data
	assert_lacks "$output" secret
	local format
	for format in html chrome; do
		run -0 cgreport --analysis processes --format "$format"
		assert_contains "$output" 'ld (4)'
		assert_lacks "$output" TOKEN
		assert_contains "$(cgreport --analysis processes --format "$format" --with-arguments)" TOKEN=secret
	done
	cgreport --pack --with-arguments -o whole.data
	assert_equal "$(tree . whole.data)" "$(tree .)"
}

@test "a ring of parents and a forged name do no harm" {
	printf '%s\n' 'task 1 1 a' 'process 0 2' 'process 3 2 x\ny' 'task 2 2 b' 'process 0 1' 'process 99 1' | make_data cg.data
	assert_equal "$(tree '.processes[].pid' | xargs)" '1 2'
	assert_contains "$(cgreport --analysis processes)" 'x\x0ay'
	make_example
	run -1 cgreport --analysis processes
	assert_contains "$output" '-s pid,comm'
}

@test "--latency makes a serial step stand out beside parallel ones, whatever the filters" {
	make_build
	assert_equal "$(folded | xargs)" 'cc;main;compile 200 ld;main;link 100'
	assert_equal "$(folded --latency | xargs)" 'cc;main;compile 100 ld;main;link 100'
	assert_equal "$(folded --latency --cpu 2)" 'cc;main;compile 50'
	echo 'a;b 3' >stacks.folded
	run -1 cgreport --latency stacks.folded
	assert_contains "$output" 'do not say when they ran'
}

@test "--latency does not take threads that share a CPU for parallel" {
	printf '%s\n' 'task 1 1 a' '1 f' 'task 2 2 b' "set time $((100000 * MS + 1000))" '1 g' | make_data cg.data
	assert_equal "$(folded --latency | xargs)" 'a;f 1 b;g 1'
}

# check_short_lives CGREC_OPTION...: each child writes down its own pid and number, and becomes sleep.
check_short_lives() {
	cgrec -q "$@" -- sh -c 'for i in $(seq 40); do sh -c "echo \$\$ $i >>truth; exec sleep 0.00$((i % 4))$i"; done
		sleep 0.5 0.0; :'
	tree '.processes[] | select(.command) | "\(.pid) \(.command)"' >lines
	awk 'NR == FNR { number[$1] = $2; next }
		$1 in number && $2 == "sleep" && $3 != "0.00" number[$1] % 4 number[$1] { exit 1 }
		$1 in number && $2 == "sh" && $6 != number[$1] { exit 1 }' truth lines || fail "$(<lines)"
	grep -q ' sleep 0.5 0.0$' lines
}

@test "real processes of a few milliseconds have their own command line or none, and their true parent and life" {
	check_short_lives
	assert_equal "$(tree '.processes[0].pid as $root | .processes[] |
		select(.comm == "sleep" and .parent_pid == $root and .depth == 2).pid')" "$(cut -d' ' -f1 truth)"
	assert_equal "$(tree '[.processes[] | select(.elapsed_is)] | length')" 0
	assert_between "$(tree '.processes[-1].elapsed_ns')" $((500 * MS)) "$(tree '.processes[0].elapsed_ns')"
}

@test "without perf events command lines are right too, and lives are upper bounds" {
	check_short_lives --sampler preload
	assert_equal "$(tree '[.processes[] | select(.comm == "sleep" and .elapsed_is == null)] | length')" 0
}

@test "--children profiles a running server's workers, and a recording without it says so" {
	printf '%s\n' 'touch ready' 'until [ -e stop ]; do :; done' >worker
	sh -c 'sh -c "sh worker; :"; :' 3>&- &
	wait_until test -e ready
	run -0 cgrec -p $! --duration 0.2
	assert_contains "$output" '2 processes that the target had already started were not profiled; add --children'
	assert_contains "$(folded 2>&1)" 'cgrec -p PID --children'
	# Until the worker has run for five ticks more.
	cgrec -q -p $! --children -- sh -c 'read -r pid </proc/$0/task/$0/children; read -r pid </proc/$pid/task/$pid/children
		used() { cut -d" " -f14 /proc/$pid/stat; }; goal=$(($(used) + 5)); until [ $(used) -ge $goal ]; do sleep 0.05; done' $!
	assert_equal "$(tree '.most_cpu[0] | "\(.depth) \(.command)"')" '2 sh worker'
	run -125 cgrec --children true
	assert_contains "$output" 'add -p PID'
}
