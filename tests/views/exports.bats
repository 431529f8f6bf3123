#!/usr/bin/env bats
# Each export is read by a real consumer, whose totals and functions must equal ours.
load views

setup() {
	common_setup
	write_shop >shop.txt
	export PROFILER_CLI_SESSION_DIR=$PWD/sessions PROFILER_CLI_NO_SYMBOLICATE=1
}

teardown() {
	if [[ -d sessions ]]; then profiler-cli stop --all; fi
}

# "NAME WEIGHT" for each function with weight of its own, sorted.
pprof_self() {
	go tool pprof -top -nodecount=1000 -nodefraction=0 -sample_index=0 "$@" |
		awk 'listed && $1 { print $6, $1 } /flat%/ { listed = 1 }' | sort
}

callgrind_weights() {
	callgrind_annotate --auto=no --threshold=100 "$@" | tr -d , |
		sed -En 's/^ *([0-9]+) \([ 0-9.]+%\)  [^ ]*:([^ ]+).*/\2 \1/p' | sort
}

# firefox_functions FILE JQ: for all threads together.
firefox_functions() {
	# On a busy machine, load stops waiting for the session that it started.
	profiler-cli load "$1" >/dev/null 3>&- || wait_until profiler-cli thread list >/dev/null
	profiler-cli thread select "$(profiler-cli thread list --json | jq -r '[.threads[].threadHandle] | join(",")')" >/dev/null
	profiler-cli thread functions --json --limit 1000 | jq -r ".functions[] | $2" | sort
}

# scaled FILE FACTOR: its weights, rounded to whole samples.
scaled() { awk -v factor="$2" '{ printf "%s %.0f\n", $1, $2 * factor }' "$1"; }

record_lines() {
	need jq
	cc -O2 -g "$VIEWS/programs/lines.c" -o lines
	cgrec -q -- ./lines
	cgreport --format json --no-children -s symbol | jq -r '.rows[] | "\(.symbol) \(.self_period)"' >ours
}

# The weight of work, then the total. Rare functions are left out: tools merge those of one name.
work_and_total() { awk '$1 == "work" { work += $2 } { total += $NF } END { printf "%.0f %.0f\n", work, total }'; }

@test "go tool pprof reads the functions, totals and labels" {
	need go
	cgreport shop.txt -o shop.pb.gz
	assert_equal "$(pprof_self shop.pb.gz)" "$SHOP_SELF"
	assert_equal "$(pprof_self -tagfocus=thread=worker shop.pb.gz)" "compress 300"
	assert_equal "$(pprof_self -tagfocus='tid=^101$' shop.pb.gz)" "compress 300"
	run -0 go tool pprof -top -cum shop.pb.gz
	assert_contains "$output" "Type: cpu"
	assert_matches "$output" '200ms +20.00%  layout'
}

@test "pprof and callgrind equal our table for a real program, with lines and build-IDs" {
	need go callgrind_annotate
	record_lines
	cgreport --format pprof -o pprof
	cgreport --format callgrind -o callgrind
	assert_equal "$(pprof_self -noinlines -sample_index=1 -unit=ns pprof | sed 's/ns$//' | work_and_total)" "$(work_and_total <ours)"
	if grep -qx 'events: samples' callgrind; then cgreport --format folded --no-inline | sed 's/.*;//' >ours; fi
	assert_equal "$(callgrind_weights callgrind | work_and_total)" "$(work_and_total <ours)"
	run -0 go tool pprof -raw pprof
	assert_contains "$output" "$PWD/lines $(readelf -n lines | awk '/Build ID/ { print $3 }')"
	assert_contains "$output" "host:[$(uname -n)]"
	assert_matches "$output" 'light [^ ]*lines.c:10[: ].*work [^ ]*lines.c:16'
	assert_matches "$output" 'light [^ ]*lines.c:10(:0)? s=8.*work [^ ]*lines.c:16(:0)? s=13'
}

@test "Go's compiler takes the pprof export as a profile, and inlines the hot call" {
	need go
	# The usual go still reads the export, since a new one would first have to build pprof.
	local new_go
	new_go=$(PATH=$BUILD/new-go/bin:$PATH command -v go)
	"$new_go" help build | grep -q -- -pgo || missing_tool "this go is older than 1.20; see scripts/setup ci"
	export CGO_ENABLED=0 GOCACHE=${GOCACHE:-$BATS_FILE_TMPDIR/go}
	cp "$BATS_TEST_DIRNAME/programs/mixer.go" .
	run -0 "$new_go" build -gcflags=-m mixer.go
	assert_contains "$output" "inlining call to step"
	assert_lacks "$output" "inlining call to mix"
	cgrec -q -- ./mixer
	cgreport --pack -o packed.data
	for input in packed.data --no-inline; do
		assert_contains "$(cgreport $input -o lineless.pb.gz 2>&1)" "go build -pgo needs the first line"
	done
	assert_lacks "$(cgreport -o default.pgo --format pprof 2>&1)" -pgo
	# -pgo would also build the standard library again, with the same option.
	run -0 "$new_go" build -gcflags="-m -pgoprofile=$PWD/default.pgo" mixer.go
	assert_contains "$output" "mixer.go:17:12: inlining call to mix"
	"$new_go" build -ldflags='-s -w' mixer.go
	cgrec -q -- ./mixer
	cgreport -o stripped.pb.gz
	assert_matches "$(go tool pprof -raw stripped.pb.gz)" 'main.mix [^ ]*mixer.go:[0-9:]+ s=6'
}

@test "callgrind_annotate reads self and inclusive costs" {
	need callgrind_annotate
	cgreport shop.txt --format callgrind -o callgrind
	assert_equal "$(callgrind_weights callgrind)" "$SHOP_SELF"
	run -0 callgrind_annotate --auto=no callgrind
	assert_contains "$output" "1,000 (100.0%)  PROGRAM TOTALS"
	assert_contains "$output" "Call counts: not counted"
	run -0 callgrind_weights --inclusive=yes callgrind
	assert_contains "$output" $'main 700\nnext_token 400\nparse 400\nrender 300\nstart 300'
}

@test "callgrind's inclusive costs count recursion once, also in the source's folder" {
	need callgrind_annotate
	make_data cg.data <<-END
	30 main#$PWD/a.c:1;even#$PWD/a.c:2;odd#$PWD/a.c:3;even#$PWD/a.c:2;odd#$PWD/a.c:3
	20 main#$PWD/a.c:1;odd#$PWD/a.c:3;odd#$PWD/a.c:3;even#$PWD/a.c:2
	10 main#$PWD/a.c:1;even#$PWD/a.c:2
	END
	cgreport --format callgrind -o callgrind
	assert_equal "$(callgrind_weights --inclusive=yes callgrind)" $'even 60\nmain 60\nodd 50'
}

@test "the Firefox Profiler reads the functions and threads" {
	need_node_package @firefox-devtools/profiler-cli
	need jq
	cgreport shop.txt --format firefox -o firefox.json
	assert_equal "$(firefox_functions firefox.json 'select(.selfSamples > 0) | "\(.name) \(.selfSamples)"')" "$SHOP_SELF"
	assert_equal "$(profiler-cli thread list --json | jq -c '[.threads[] | [.name, .processName, .pid, .tid]] | sort')" \
		'[["shop","shop","100",100],["worker","shop","100",101]]'
}

@test "speedscope reads the Chrome, pprof and callgrind exports" {
	need_browser
	need_node_package speedscope
	cgreport shop.txt -o shop.trace.json
	cgreport shop.txt --format pprof -o shop.pb.gz
	cgreport shop.txt --format callgrind --tid 101 -o callgrind.out.1
	echo 'one;main;first 7
two;main;second 3' | cgreport - --format chrome -o untimed.json
	printf '%s\n' '2 main;even;odd' '3 main;odd' '4 main;even;odd;even' '1 main' | make_data cg.data
	cgreport -o recursive.trace.json
	node "$VIEWS/speedscope.js" shop.trace.json shop.pb.gz callgrind.out.1 untimed.json recursive.trace.json
	assert_equal "$(scaled recursive.trace.json.self 1e-3)" $'even 4\nmain 1\nodd 5'
	assert_equal "$(scaled shop.trace.json.self 1e-3)" "$SHOP_SELF"
	assert_equal "$(scaled shop.pb.gz.self 1e-6)" "$SHOP_SELF"
	assert_equal "$(cat callgrind.out.1.self)" "compress 300"
	assert_equal "$(scaled untimed.json.self 1e-3)" $'first 7\nsecond 3'
}

@test "counted calls are callgrind's call counts" {
	need callgrind_annotate
	cc -g -finstrument-functions "$VIEWS/programs/fib.c" -o fib
	cgrec -q --count-calls -- ./fib
	cgreport --format callgrind -o callgrind
	run -0 callgrind_annotate --auto=no --threshold=100 --tree=caller callgrind
	assert_contains "$output" ":fib (21,890x)"
	assert_contains "$output" ":main (1x)"
}

@test "a function graph keeps its exact calls and times" {
	need callgrind_annotate go jq
	write_function_graph >graph.txt
	cgreport graph.txt --format callgrind -o callgrind
	cgreport graph.txt --format pprof -o pprof
	assert_equal "$(callgrind_weights callgrind)" $'copy 50000\nlookup 30000\nread 20000\nwrite 40000'
	run -0 callgrind_annotate --auto=no --tree=calling callgrind
	assert_contains "$output" "Call counts: exact"
	assert_contains "$output" ":copy (1x)"
	assert_equal "$(pprof_self pprof)" $'copy 1\nlookup 1\nread 1\nwrite 2'
	assert_equal "$(cgreport graph.txt --format chrome | jq -r '[.traceEvents[] | select(.ph == "X") | .name, .ts - 1e7, .dur] | join(" ")')" \
		"read 0 100 lookup 10 30 copy 45 50 write 150 20 write 180 20"
}

@test "a thread that changes its name stays in its process, which goes by its last name" {
	need jq
	make_data cg.data <<-END
	task 10 10 sh
	1 main
	task 10 10 server
	1 main
	task 10 11 server
	1 start
	task 10 11 worker
	1 start;work
	END
	cgreport -o out.trace.json
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "process_name") | [.pid, .args.name]] | unique' out.trace.json)" '[[10,"server"]]'
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "thread_name" and .tid < 12) | [.tid, .args.name]]' out.trace.json)" '[[10,"server"],[11,"worker"]]'
}

@test "the Chrome export has a trace's analyses as tracks" {
	need jq
	write_switches 101 | cgreport - --format chrome -o chrome.json
	run -0 jq -r '.traceEvents[] | select(.ph == "M") | .args.name' chrome.json
	assert_matches "$output" 'CPUs.*CPU 0.*Threads.*ping'
	assert_equal "$(jq '[.traceEvents[] | select(.ph == "X" and (.name | test("ping"))) | .dur] | add' chrome.json)" 500
}

@test "a flame graph collapser reads the script text" {
	need_node_package stackvis
	cgreport shop.txt --format script | stackcollapse-perf >collapsed
	assert_equal "$(sed -E 's/[a-z]+`//g; s/,/;/g' collapsed | sort)" \
		"$(cgreport shop.txt --format folded | cut -d';' -f2- | sort)"
}

@test "script text reads back as the same profile" {
	record_lines
	assert_equal "$(cgreport shop.txt --format script | cgreport - --format folded)" "$(cgreport shop.txt --format folded)"
	local table=(--format csv --no-children --no-inline --percentage relative -s symbol)
	assert_equal "$(cgreport --symbols work --format script | cgreport - --format folded | sed 's/ [0-9]*$//')" \
		"$(cgreport --symbols work --format folded | sed 's/ [0-9]*$//')"
	assert_equal "$(cgreport --symbols work --no-inline --format script | cgreport - "${table[@]}")" \
		"$(cgreport --symbols work "${table[@]}")"
	assert_equal "$(echo 'main;sys_read_[k] 3' | cgreport - --format script | grep -c 'sys_read (.kernel')" 3
	assert_equal "$(cgreport shop.txt --format script | sed -n 1p)" "shop   100/100   [001]    50.000000:    1000000 cpu-clock: "
}

@test "filters apply to every export" {
	for format in script callgrind firefox chrome svg html pprof; do
		cgreport shop.txt --format $format --comms worker -o export
		run -0 gzip -dcf export
		assert_contains "$output" compress
		assert_lacks "$output" next_token
	done
}

@test "a profile with no samples is exported empty" {
	for format in script callgrind firefox chrome svg html pprof; do
		run -0 cgreport shop.txt --format $format --time 1,2 -o $format
	done
	need jq
	assert_equal "$(jq -c .threads firefox) $(jq -c .traceEvents chrome)" "[] []"
}

@test "a very deep stack needs little of ours" {
	write_deep >deep
	for format in callgrind firefox chrome svg html pprof; do
		(ulimit -s 512 && cgreport deep --format $format -o $format)
	done
	need jq
	assert_equal "$(jq '.threads[0].stackTable.length' firefox)" 30003
}

@test "hostile names stay text" {
	need jq go callgrind_annotate
	record_hostile
	for format in script callgrind firefox chrome svg html; do
		cgreport hostile.data --format $format -o $format
		assert_harmless $format
	done
	cgreport hostile.data --format pprof -o pprof
	go tool pprof -raw pprof >raw
	assert_harmless raw
	assert_contains "$(cat raw)" "$HOSTILE_SHOWN"
	assert_contains "$(jq -r '.threads[].stringArray[]' firefox)" "$HOSTILE_SHOWN"
	assert_contains "$(jq -r '.traceEvents[].name' chrome)" "$HOSTILE_SHOWN"
	run -0 callgrind_annotate --auto=no callgrind
	assert_contains "$output" "$HOSTILE_SHOWN"
	assert_lacks "$output" WARNING
	assert_equal "$(cgreport script --summary --format json | jq .samples)" \
		"$(cgreport hostile.data --summary --format json | jq .samples)"
}
