#!/usr/bin/env bats
# What is typed for perf works with cgprof, or is refused in one line that says what to type.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -O0 -g "$SOURCE/tests/front/programs/app.c" -o app
	for _ in old new; do CGPROF_CACHE=$PWD/cache cgrec -q -e cpu-clock:u -- ./app 1 60; done
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR"/{app,cg.data,cg.data.old} .
}

teardown() { [[ -z ${PID:-} ]] || kill "$PID"; }

stacks() { cgreport --format folded new.data && echo; }

events() { cgreport --summary new.data | grep -oP "of event '\K[^']+"; }

# check_line LINE: of the table.
check_line() {
	local command=${1%% [=!]> *} expected=${1#* [=!]> } status=0
	rm -f new.data
	(eval "$command") >out 2>err </dev/null || status=$?
	if [[ $1 == *' !> '* ]]; then
		((status)) && [[ $(wc -l <err) == 1 && ! -s out && $(<err) == *"$expected"* ]]
	else
		((!status)) && [[ $(paste -sd '~' out) =~ $expected ]]
	fi || fail "$1"$'\n'"gave $status: $(head -n 20 err out)"
}

# check_section NAME LEAST-COUNT
check_section() {
	local line count=0 failures=0
	while IFS= read -r line; do
		((++count))
		check_line "$line" || ((++failures))
	done < <(awk -v name="[$1]" '/^\[/ { inside = $0 == name; next } inside && NF' "$SOURCE/tests/front/perf-lines.txt")
	assert_equal "$failures" 0
	assert_between "$count" "$2" 1000
}

start_app() {
	./app 0 100000 3>&- &
	PID=$!
}

@test "perf record's lines" {
	start_app
	check_section record 30
}

@test "perf report's lines" { check_section report 20; }

@test "the lines of perf script, annotate and diff" {
	need_library CAPSTONE
	check_section 'script, annotate and diff' 20
}

@test "the lines of perf stat, list and the rest" {
	start_app
	check_section 'stat, list and the rest' 20
}

@test "a line that is misread, or refused for another reason, is caught" {
	run -1 check_line 'cgprof report => no such text'
	run -1 check_line 'cgprof report !> use'
	run -1 check_line 'cgprof report -T !> no such remedy'
}

@test "-M chooses the syntax of x86" {
	need_library CAPSTONE
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	assert_contains "$(cgprof annotate -M intel spin)" 'rbp, rsp'
	assert_contains "$(cgprof annotate -M att spin)" '%rsp, %rbp'
}

@test "the command's status and words pass through, and cgprof's own failures are told apart" {
	run -7 cgprof record -q sh -c 'exit 7'
	run -0 cgprof record -q printf '[%s]' '' -- 'a b' --switch-output
	assert_equal "$output" '[][--][a b][--switch-output]'
	run -125 cgprof record --no-such-option true
	run -2 cgprof report --no-such-option
	run -2 cgprof
	cp "$BUILD/cgprof" .
	run -1 ./cgprof report
	assert_contains "$output" 'copy cgreport beside cgprof'
}

@test "no letter or name that perf gives a value is a flag here, nor the other way round" {
	need perf
	local subcommand option takes known=0 target=()
	for subcommand in record report script annotate diff stat top; do
		# With no command, top would watch the whole system.
		[[ $subcommand != top ]] || target=(true)
		while read -r option takes; do
			# With a value, the option swallows --version.
			run cgprof "$subcommand" "$option" --version "${target[@]}" </dev/null
			[[ $output != *'unknown option'* && $output != *'no such option'* ]] || continue
			((++known))
			if [[ $output == *'(cgprof)'* ]]; then
				[[ -z $takes ]] || fail "$subcommand $option takes no value"
			else
				[[ -n $takes ]] || fail "$subcommand $option takes a value: $output"
			fi
		done < <(perf "$subcommand" -h 2>&1 | sed -nE '/-g, --call-graph/d; s/^ +(-[A-Za-z]), --[a-z-]+( <)?.*/\1\2/p')
	done
	assert_between "$known" 60 1000
}
