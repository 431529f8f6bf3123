#!/usr/bin/env bats
# The browser in a real terminal: tmux, on a socket of the test's own.
load views

setup() {
	common_setup
	need tmux
	need_library NCURSES
	write_shop >shop.txt
}

teardown() {
	if [[ -S socket ]]; then terminal kill-server || true; fi
}

terminal() { LC_ALL=C.UTF-8 tmux -S socket -f /dev/null "$@"; }

# start COMMAND: runs it on 80 columns by 24 lines, then says how it ended.
start() { terminal new-session -d -x 80 -y 24 "$1; echo \"status \$?\"; read -r _" 3>&-; }

press() { terminal send-keys "$@"; }

shows() {
	screen=$(terminal capture-pane -p)
	[[ $screen =~ $1 && ($# == 1 || $screen != *"$2"*) ]]
}

# see REGEX [ABSENT]: waits until the screen matches, and holds no text ABSENT. Sets $screen.
see() { wait_until shows "$@" || fail "$screen"; }

@test "the browser is the default on a terminal, fits 80 columns and quits" {
	start "cgreport shop.txt"
	see 'q quit'
	assert_contains "$screen" "1,000 samples of 'cpu-clock'"
	assert_matches "$screen" 'Children +Self +Command +Shared Object +Symbol'
	assert_matches "$screen" '\+ +40.00% +40.00% +shop +shop +\[\.\] next_token'
	press '?'
	see 'annotate this function'
	press q q
	see 'status 0' Children
}

@test "it reads the keyboard while the profile comes through a pipe" {
	start "cat shop.txt | cgreport - -s dso --no-children"
	see 'Overhead +Shared Object.*70.00% +shop.*30.00% +libz.so.1'
	press q
	see 'status 0'
}

@test "the table is sorted by Self with its threads merged, and keys change both" {
	start "cgreport shop.txt"
	see 'Symbol[^+]*\+[^+]*next_token[^+]*\+ +30.00% +30.00% +shop +libz.so.1' worker
	press Enter
	see '30.00% <- parse.*10.00% <- render'
	press s
	see 'Symbol[^+]*\+ +70.00% +0.00%[^+]*main' '<- parse'
	press m
	see '30.00% +30.00% +worker +libz.so.1'
}

@test "a long name keeps its own part beside wide columns and at any depth" {
	local stack=main i
	for ((i = 0; i < 40; i++)); do
		echo "$stack;side 1"
		stack+=";f$i"
	done >long
	echo "$stack;void shop::inventory::Cart<std::vector<Item, std::allocator<Item> > >::add_all<int>(int) 960" >>long
	start "cgreport long"
	see '96.00%[^+]*\] shop::inventory::Cart::add_all'
	terminal resize-window -x 50 -y 90
	see '96.00%[^+]*\] \.\.::Cart::add_all'
	press s e
	see '96.00% \.\.::Cart::add_all'
}

@test "rows expand and collapse, towards callees or callers" {
	start "cgreport --children shop.txt"
	see 'q quit'
	press Enter
	see '- +70.00%[^+]*main.*\+ +40.00% parse.*\+ +30.00% render'
	press Down Down Enter
	see '20.00% layout.*10.00% next_token'
	press C
	see '\+ +70.00%' '% parse'
	press E
	see '30.00% next_token.*20.00% draw'
	press / next_token Enter r
	see '30.00% <- parse.*10.00% <- render'
}

@test "callers and callees can be followed" {
	start "cgreport shop.txt"
	see 'q quit'
	press / render Enter b
	see 'Callers.*300 +main.*300 +render.*Callees.*200 +layout.*100 +next_token'
	press End Enter
	see 'Callers.*100 +render.*300 +parse.*400 +next_token.*No callees'
	press BSpace
	see '300 +main.*200 +layout'
}

@test "search, and zoom to a thread and to a library" {
	start "cgreport shop.txt"
	see 'q quit'
	press / COMPRESS Enter
	see 'Search: COMPRESS.*compress' next_token
	press d
	see 'DSO: libz.so.1'
	press m t
	see '300 samples.*Thread: worker\(101\)'
	press Escape
	see 'DSO: libz.so.1.*compress' Search:
	press d
	see '\] start' next_token
	press t
	see '1,000 samples.*next_token'
	press T
	see '70.00% +100 +100 +shop.*30.00% +100 +101 +worker'
	press Enter
	see 'Thread: shop\(100\)' compress
}

@test "a thread that is sampled before its main thread is listed once" {
	printf '%s\n' 'task 10 11 app' '200 work' 'task 10 10 app' '100 main' 'task 10 11 app' '200 work' | make_data early.data
	start "cgreport early.data"
	see 'q quit'
	press T
	see '80.00% +10 +11 +app.*20.00% +10 +10 +app'
	press Enter
	see '400 samples.*Thread: app\(11\)'
}

@test "the flame graph zooms, searches, and follows a resize" {
	start "cgreport -s comm,dso,sym shop.txt"
	see 'q quit'
	press f
	see '\|shop {51}\|worker'
	terminal resize-window -x 120 -y 30
	see '\|shop {79}\|worker'
	press Down Down Down Right
	see '30.00% \(300 samples\) render'
	press Enter
	see '\|layout {73}\|next_token' parse
	press / token Enter
	see '40.00% matched'
	terminal resize-window -x 5 -y 2
	press Down Down q Down Enter
	terminal resize-window -x 80 -y 24
	see 'Children.*next_token.*q quit'
}

@test "a function is annotated" {
	cc -O2 -g "$VIEWS/programs/lines.c" -o lines
	cgrec -q -- ./lines
	start "cgreport --no-children"
	see '\] work'
	press a
	see 'H hottest.*q back'
	assert_matches "$(terminal capture-pane -e -p | grep -F $'\e[7m' | grep -F lines.c)" 'lines.c:15 +REPEAT'
	press Home
	see 'work in lines.*Hottest lines.*% +lines.c:15 +REPEAT\(300000\)'
	press s
	see 'Source and instructions' REPEAT
	press q i
	see 'Profile of: ./lines.*Stacks:'
}

@test "Tab moves between events" {
	sed 's/cpu-clock/page-faults/; s/next_token/touch_page/' shop.txt >faults.txt
	start "cgreport shop.txt faults.txt"
	see "'cpu-clock' \(1/2"
	press Tab
	see "'page-faults' \(2/2.*touch_page"
}

@test "a very deep stack is browsed with little of ours" {
	write_deep >deep
	start "ulimit -s 512; cgreport --children deep"
	see 'q quit'
	press e End
	see '90.00% bottom'
	press f r Down
	see '90.00% \(90 samples\) bottom'
}

@test "hostile names do not reach the terminal" {
	record_hostile
	start "cgreport --no-children -s symbol hostile.data"
	see '\[\.\] =</script>'
	press Right
	see '</script><img'
	press Right
	see '\\x0a\\x1b\]0;owned\\x07\\xff'
	press a
	see 'Hottest lines'
	assert_lacks "$(terminal display-message -p '#{pane_title}')" owned
}

@test "wide characters keep the columns straight" {
	sed 's/^shop/日本語/' shop.txt >wide
	start "cgreport -s comm,dso,sym wide"
	see '日本語   shop.*worker   libz'
}

@test "with no terminal fit for it, there is text" {
	start "TERM=dumb PAGER=cat cgreport shop.txt -g none"
	see '\] next_token.*status 0'
	run -1 cgreport --tui shop.txt
	assert_contains "$output" "needs a terminal"
}
