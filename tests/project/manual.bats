#!/usr/bin/env bats
# The commands in the README and the manual work, and the manual agrees with --help.
load ../support/common
load manual

PROGRAMS=(cgrec cgreport cgprobe)

# The long options in --help, one a line.
options_of() { "$1" --help | grep -oP '^  (-\w, |    )\K--[a-z-]+' | sort; }

# run_page PAGE: its blocks, in a folder that has what the examples take for granted.
run_page() (
	name=$(page_name "$1")
	mkdir "$name.d" && cd "$name.d" || return
	blocks_of "$1" sh >script
	[[ -s script ]] || return 0
	# These pages need their language, whose own tests say so if it is missing.
	case $name in
	guides-java) command -v javac >/dev/null || return 0 ;;
	guides-node) command -v node >/dev/null || return 0 ;;
	esac
	# A sixth of the work shows the same.
	sed 's/: 60;/: 10;/' "$SOURCE/bench/workloads/qsort.c" >qsort.c
	gcc -O2 -g qsort.c -o qsort
	if grep -q '[$]PID' script; then
		cp qsort running
		./running 100000 3>&- &
		export PID=$!
		trap 'kill "$PID"' EXIT
	fi
	if grep -q '[$]PORT' script; then
		PORT=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
		trap '[[ ! -s redis.pid ]] || kill "$(<redis.pid)"' EXIT
	fi
	export PORT SOURCE
	bash -ex script >log 2>&1 </dev/null 3>&- || fail "$name: $(tail -n 8 log)"
)

@test "the commands of every page run" {
	local page library failures=0
	need tmux redis-server redis-benchmark
	for library in CAPSTONE LIBUNWIND NCURSES TRACEEVENT; do need_library "$library"; done
	need clang make python3 redis-server redis-benchmark
	while read -r page; do
		run_page "$page" || ((++failures))
	done < <(manual_pages)
	assert_equal "$failures" 0
	assert_between "$(cat ./*.d/log | grep -c '^+ cg')" 40 1000
	# The worked examples show what their pages say.
	cd guides-stalls.d
	assert_matches "$(cgreport --longest --min-duration 250ms --format csv)" ',redis-server,.*;debugCommand;[^,]*nanosleep'
	cd ../guides-processes.d
	assert_matches "$(cgreport --analysis processes --format json | jq -r '.most_cpu[0].command')" '/cc1 .*/base/lines[.]c '
}

@test "a page whose command fails is caught" {
	# shellcheck disable=SC2016 # a fence, not a command
	printf '```sh\ncgreport --no-such-option\ntrue\n```\n' >bad.md
	run -1 run_page "$PWD/bad.md"
}

@test "every option that the manual puts after a program exists" {
	local program option
	for program in "${PROGRAMS[@]}"; do
		manual_pages | xargs cat | grep -oP "\b$program\K( +(?!-- )[^ \`|;&#(]+)+" |
			grep -oP ' \K--[a-z][a-z-]+' | sort -u >used
		[[ -s used ]]
		for option in $(comm -23 used <(options_of "$program")); do
			run "$program" "$option" --help
			assert_lacks "$output" 'unknown option'
		done
	done
}

# anchors_of PAGE: the link targets that its headings make.
anchors_of() {
	awk '/^```/ { fenced = !fenced }
		!fenced && sub(/^#+ /, "") { gsub(/[^[:alnum:] _-]/, ""); gsub(/ /, "-"); print tolower($0) }' "$1"
}

# broken_links PAGE
broken_links() {
	local link file
	while read -r link; do
		file=${1%/*}/${link%%#*}
		[[ $link != '#'* ]] || file=$1
		if [[ ! -e $file ]] || { [[ $link == *'#'* ]] && ! grep -qxF "${link#*#}" <(anchors_of "$file"); }; then
			echo "${1##*/}: $link"
		fi
	done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$1")
}

@test "every link in the manual leads to a file, and to a heading in it" {
	local page
	while read -r page; do broken_links "$page"; done < <(manual_pages) >broken
	assert_equal "$(<broken)" ''
}

@test "a link to a missing file or heading is caught" {
	printf '%s\n' '# A title' '[a](#a-title) [b](#none) [c](a.md#a-title) [d](b.md)' >a.md
	assert_equal "$(broken_links "$PWD/a.md" | xargs)" 'a.md: #none a.md: b.md'
}

@test "the README lists every page for users, and the architecture every other" {
	local page
	cd "$SOURCE/docs"
	for page in ./*.md guides/*.md reference/*.md; do
		grep -qF "(docs/${page#./})" ../README.md || fail "the README does not list $page"
	done
	for page in internals/*.md; do
		grep -qF "($page)" architecture.md || fail "architecture.md does not list $page"
	done
}

@test "the sources that the manual names exist, and so do the pages that the sources name" {
	local path folders=(arch base bench front image import libsample probe record report scripts tests unwind)
	local pattern=${folders[*]}
	cd "$SOURCE"
	while read -r path; do
		[[ -e $path || -e $path.c ]] || fail "there is no $path"
	done < <({
		manual_pages | xargs grep -ohP "\`\K(${pattern// /|})/[\w./-]+(?=[\` ])"
		grep -rohIP '\bdocs/[\w/-]+\.md' "${folders[@]}" packaging
	} | sort -u)
}

@test "each man page has the options of --help, and no others" {
	need man
	local program
	for program in "${PROGRAMS[@]}"; do
		run -0 --separate-stderr env LC_ALL=C MANWIDTH=200 man --warnings -l "$SOURCE/packaging/man/$program.1"
		# shellcheck disable=SC2154 # run sets it
		assert_equal "$stderr" ''
		diff <(options_of "$program") \
			<(sed -n '/^OPTIONS/,/^[A-Z]/p' <<<"$output" | grep -oP '^ {5,7}(-\w, )?\K--[a-z-]+' | sort)
	done
}

@test "cgprof's man page has its subcommands, and the options of stat" {
	need man
	run -0 --separate-stderr env LC_ALL=C MANWIDTH=200 man --warnings -l "$SOURCE/packaging/man/cgprof.1"
	assert_equal "$stderr" ''
	diff <(cgprof --help | grep -oP '^  \K[a-z]+' | sort) \
		<(sed -n '/^SUBCOMMANDS/,/^[A-Z]/p' <<<"$output" | grep -oP '^ {5,7}\K[a-z]+' | sort)
	diff <(cgprof stat --help | grep -oP '^  (-\w, |    )\K--[a-z-]+' | sort) \
		<(grep -oP '^ {5,7}(-\w, )?\K--[a-z-]+' <<<"$output" | sort)
}

# bash_offers WORD...: the completions of the last word.
bash_offers() {
	# shellcheck source=packaging/completion/cgprof.bash
	source "$SOURCE/packaging/completion/cgprof.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_cgprof "$1" "${!#}" || true
	printf '%s\n' "${COMPREPLY[@]}" | sort
}

@test "bash completes every option, their values, and cgrec's command" {
	local program
	for program in "${PROGRAMS[@]}"; do
		diff <(options_of "$program") <(bash_offers "$program" --)
	done
	assert_equal "$(bash_offers cgreport --format f | xargs)" 'firefox folded'
	assert_equal "$(bash_offers cgreport -s src | xargs)" 'srcfile srcline'
	assert_equal "$(bash_offers cgrec --call-graph = d)" dwarf
	assert_equal "$(bash_offers cgrec -e cpu-clo)" cpu-clock
	assert_contains "$(bash_offers cgrec -F 99 -- slee)" sleep
	assert_equal "$(bash_offers cgrec ls --)" ''
	assert_equal "$(bash_offers cgprof re | xargs)" 'record report'
	assert_equal "$(bash_offers cgprof stat --rep)" --repeat
	assert_equal "$(bash_offers cgprof stat -e cpu-clo)" cpu-clock
	assert_equal "$(bash_offers cgprof report -s src | xargs)" 'srcfile srcline'
	assert_contains "$(bash_offers cgprof record -F 99 slee)" sleep
}

zsh_shows() { tmux -S socket capture-pane -p | grep -q -- "$1"; }

zsh_is_blank() { [[ $(tmux -S socket capture-pane -p) == 'ready>' ]]; }

# zsh_offers LINE EXPECTED: types the line and a tab into a real zsh.
zsh_offers() {
	tmux -S socket send-keys C-u C-l "$1" Tab
	wait_until zsh_shows "$2" || fail "$(tmux -S socket capture-pane -p)"
}

@test "zsh completes every option and their values" {
	need zsh tmux
	local program option
	printf '%s\n' "fpath=('$SOURCE/packaging/completion' \$fpath) PS1='ready> ' LISTMAX=1000" \
		'autoload compinit && compinit -u -D' 'setopt no_list_ambiguous' >.zshrc
	ZDOTDIR=$PWD tmux -S socket -f /dev/null new-session -d -x 200 -y 150 zsh -d 3>&-
	wait_until zsh_shows 'ready>'
	for program in "${PROGRAMS[@]}"; do
		zsh_offers "$program --" 'show the version'
		for option in $(options_of "$program"); do
			zsh_shows "$option " || fail "zsh does not offer $program $option"
		done
		tmux -S socket send-keys C-u C-l
		wait_until zsh_is_blank
	done
	zsh_offers 'cgreport --format fol' 'format folded'
	zsh_offers 'cgrec -e cpu-clo' 'e cpu-clock'
	zsh_offers 'cgprof anno' 'cgprof annotate'
	zsh_offers 'cgprof stat -e task-clo' 'e task-clock'
}

teardown() { [[ ! -S socket ]] || tmux -S socket kill-server; }
