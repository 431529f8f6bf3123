#!/usr/bin/env bats
# The page and the SVG flame graph in real browsers. The folder web holds the checks.
load views

# 3,000 samples: half in one function, and most others each in a function of its own.
write_wide() {
	awk 'BEGIN {
		print "main;hot 1500\nmain;tail;needle 1"
		for (i = 0; i < 1499; i++) printf "main;%s;cold%d 1\n", i < 500 ? "side" i % 20 : "tail", i
	}'
}

# Half of it is boxes too narrow for the picture.
write_dust() {
	awk 'BEGIN { print "main;hot 9990\nmain;hot;needle 10"; for (i = 0; i < 10000; i++) printf "main;f%d 1\n", i }'
}

write_names() {
	cat <<-END
		main;Sum::operator() 1
		main;Iterator::operator* 2
		main;Iterator::operator++ 4
		main;[unknown] 8
		main;work 85
	END
}

# Cycles for a second, and page faults only in its second half.
write_events() {
	awk 'BEGIN {
		for (ms = 0; ms < 1000; ms += 2)
			for (kind = 0; kind <= (ms >= 500); kind++)
				printf "app 7 %.6f: 1 %s:\n\t10 %s (/bin/app)\n\n", 9 + ms / 1000,
					kind ? "page-faults" : "cycles", ms < 500 ? "early" : "late"
	}'
}

# Forty threads, each lighter than the last.
write_threads() {
	awk 'BEGIN {
		for (tid = 100; tid < 140; tid++)
			for (i = tid; i < 140; i++)
				printf "pool 100/%d %.6f: 1 cycles:\n\t10 work (/bin/app)\n\n", tid, 9 + (n++) / 1000
	}'
}

write_profiles() {
	local name kind
	for name in shop deep wide dust names events threads; do "write_$name" >$name.txt; done
	record_hostile
	for kind in html svg; do
		for name in shop deep names; do cgreport $name.txt -o $name.$kind; done
		cgreport hostile.data -o hostile.$kind
		cgreport shop.txt --time 1,2 -o empty.$kind
		cgreport shop.txt --comms shop --time 50,50.4 -o filtered.$kind
	done
	for name in wide events threads; do cgreport $name.txt -o $name.html; done
	cgreport dust.txt -o dust.svg
}

write_traces() {
	write_function_graph | cgreport - -o graph.html
	write_switches 101 >switches.txt
	cgreport switches.txt --analysis threads -o switches.html
	sed '50i CPU:0 [LOST 7 EVENTS]' switches.txt | cgreport - -o lost.html
	awk 'NR % 10' switches.txt | cgreport - -o partial.html
	head -c -20 switches.txt | cgreport - -o cut.html
	cgreport "$SOURCE/tests/trace/traces/request.txt" --analysis critical-path --tid 100 -o request.html
}

use_browser() {
	write_profiles
	write_traces
	BROWSER=$1 HOSTILE_SHOWN=$HOSTILE_SHOWN node --test-reporter=spec "$VIEWS/web/all.js"
}

@test "the page and the flame graph work in Chromium" {
	need_browser
	use_browser chromium
}

@test "the page and the flame graph work in Firefox" {
	need_node_package puppeteer-core
	[[ -n ${FIREFOX-} ]] || command -v firefox >/dev/null || need firefox-esr
	use_browser firefox
}

@test "an analysis that cannot run is an error for a page too" {
	write_shop >shop.txt
	run -1 cgreport shop.txt --analysis io -o io.html
	[[ $output == *"the io analysis needs events that the input lacks"* && ! -e io.html ]]
}

@test "the page is one file that names no other" {
	write_shop | cgreport - -o shop.html
	run -1 grep -E 'https?:|src=|@import [^{]' shop.html
}

@test "a huge trace is thinned to what a browser can hold, and keeps its whole time" {
	need jq
	write_switches 250001 | cgreport - -o huge.html
	sed -n '/^{"title"/p' huge.html >data.json
	# shellcheck disable=SC2016 # jq's own
	run -0 jq -r '.clock.length as $whole | .tracks | [$whole, ([.list[].lanes[].start | length] | add), (.list[0].lanes[0].length | add)] | @tsv' data.json
	read -r length spans covered <<<"$output"
	assert_equal "$length" 2500000000
	assert_between "$spans" 50000 600000
	assert_equal "$covered" "$length"
}
