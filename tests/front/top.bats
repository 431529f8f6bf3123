#!/usr/bin/env bats
# cgprof top and cgreport --live, as text and in a real terminal.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

setup_file() { cc -O0 -g "$SOURCE/tests/front/programs/phases.c" -o "$BATS_FILE_TMPDIR/server"; }

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/server" .
}

teardown() {
	touch quit
	if [[ -S socket ]]; then terminal kill-server || true; fi
	wait
}

terminal() { LC_ALL=C.UTF-8 tmux -S socket -f /dev/null "$@"; }

# start COMMAND: runs it in a terminal, then says how it ended.
start() {
	need tmux
	need_library NCURSES
	terminal new-session -d -x 100 -y 30 "trap : INT; $1; echo \"status \$?\"; read -r _" 3>&-
}

press() { terminal send-keys "$@"; }

shows() {
	screen=$(terminal capture-pane -p)
	[[ $screen =~ $1 && ($# == 1 || $screen != *"$2"*) ]]
}

# see REGEX [ABSENT]: waits until the screen matches, and holds no text ABSENT. Sets $screen.
see() { wait_until shows "$@" || fail "$screen"; }

has_changed() { [[ $(terminal capture-pane -p) != "$screen" ]]; }

# see_again REGEX: it still matches after a refresh.
see_again() {
	see "$1"
	wait_until has_changed
	see "$1"
}

# The last whole table of the file "tables".
last_table() { awk '/^# At / { whole = table; table = "" } { table = table $0 "\n" } END { print whole }' tables; }

table_has() {
	table=$(last_table)
	[[ $table == *"$1"* && ($# == 1 || $table != *"$2"*) ]]
}

@test "--stdio prints tables in which old samples fade, and ends with the command's status" {
	cgprof top --stdio -d 0.2 --fade 1 ./server >tables 2>errors 3>&- &
	wait_until table_has '[.] serve_early'
	assert_matches "$table" '# Overhead +Command +Shared Object +Symbol'
	touch later
	wait_until table_has serve_late serve_early
	touch quit
	assert_ends_with 7 $!
	assert_equal "$(<errors)" 'server is up'
}

@test "--duration ends it and leaves a process of -p running; -g adds callers, and -E limits rows" {
	./server >/dev/null 3>&- &
	run -0 cgprof top --stdio -g -F 4000 --duration 0.7 -p $!
	assert_matches "$output" 'Children +Self.*main.*handle_request.*serve_early'
	run -0 cgprof top -q -E 1 -F 4000 -d 60 -s sym --duration 0.7 -p $!
	assert_matches "${lines[-2]}" '^# At '
	assert_matches "${lines[-1]}" '% +\[\.\] serve_early$'
	kill -0 $!
}

@test "--with-children shows the workers of a running server" {
	sh -c './server; true' >up 3>&- &
	wait_until test -s up
	run -0 cgprof top -F 4000 --duration 0.7 --with-children -p $!
	assert_contains "$output" serve_early
}

@test "cgreport --live follows a file, and its last table has the samples of the whole file" {
	cgrec -q -o growing.data ./server >/dev/null 3>&- &
	local recorder=$!
	wait_until test -e growing.data
	cgreport --live --refresh 0.2 --fade 1h -n -s sym growing.data >tables 3>&- &
	wait_until table_has serve_early
	touch later
	wait_until table_has serve_late
	touch quit
	wait $!
	assert_ends_with 7 "$recorder"
	assert_equal "$(grep serve_ tables | tail -n 2 | xargs)" \
		"$(cgreport --no-children -g none -n -s sym growing.data | grep serve_ | xargs)"
}

@test "stacks stay right while the catalog is swept" {
	awk 'BEGIN { for (i = 0; i < 60000; i++) print "main;f" i % 300 ";g" int(i / 300) ";leaf" i % 7, 1 }' >folded
	cgreport --pack -o many.data folded
	diff <(cgreport --live -q -E 1000 --children -g none -n many.data | grep %) \
		<(cgreport -q --children -g none -n many.data | grep %)
}

@test "the browser keeps its place in trees, callers, annotation and the flame graph" {
	start "cgprof top -d 0.1 ./server"
	see "Live, last [0-9.]+ s: .*serve_early.*p freeze" 'server is up'
	press / serve_ Enter Enter
	see_again 'serve_early.*<- handle_request.*<- main'
	press b
	see_again 'Callers.*handle_request.*serve_early'
	press a
	see_again 'sink \+= i'
	press q q Escape
	see 'Live' Search
	press f
	see '\|handle_request.*\|serve_early'
	press Down Enter
	see_again 'samples\) server'
	press q q
	see 'server is up.*status 0'
}

@test "a frozen view stays, is saved as it is shown, and goes on" {
	start "cgprof top -d 0.1 --fade 1 -n -s sym ./server"
	see serve_early
	press p
	see Frozen
	local frozen=$screen
	touch later
	# Longer than a sample counts.
	sleep 1.5
	press w
	see 'cgreport cg-live-1.data'
	assert_equal "$(head -n 29 <<<"$screen")" "$(head -n 29 <<<"$frozen")"
	assert_equal "$(cgreport -q -g none -n -s sym cg-live-1.data | grep serve_ | xargs)" \
		"$(grep serve_ <<<"$frozen" | cut -c2- | xargs)"
	assert_equal "$(stat -c %a cg-live-1.data)" 600
	press w
	see 'cg-live-2.data'
	press p
	see 'Live.*serve_late' serve_early
	touch quit
	see 'Ended.*serve_late'
	press q
	see 'status 7'
}

@test "Ctrl-C and --duration give the terminal back, and a failure to start is shown" {
	start "cgprof top ./server; echo \"first \$?\"; cgprof top --duration 0.3 ./server; echo \"second \$?\"; cgprof top ./absent"
	see Live
	press C-c
	see 'first 0.*second 0.*cannot run ./absent.*status 127'
}

@test "a language's frames are shown" {
	need python3
	printf '%s\n' 'import os, time' 'def heavy():' '    for i in range(20000): i * i' \
		'while not os.path.exists("quit"): heavy(); time.sleep(0.004)' >app.py
	cgprof top --stdio -d 0.2 --children /usr/bin/python3 app.py >tables 3>&- &
	wait_until table_has '[.] heavy'
}

@test "what --live cannot do is refused" {
	echo 'main;work 1' >folded
	run -1 cgreport --live folded
	assert_contains "$output" "not a recording of cgrec's; leave out --live"
	run -2 cgreport --live -o out.svg
	run -2 cgreport --live --time 10%-20%
	run -2 cgreport --live --latency
	run -2 cgreport --fade 5 folded
	run -125 cgprof top --stdio -s nonsense ./server
	assert_contains "$output" "unknown value 'nonsense'"
}
