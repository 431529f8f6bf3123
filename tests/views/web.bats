#!/usr/bin/env bats
# The page and the SVG flame graph in real Chromium. web.test.js holds the checks.
load views

@test "the page and the flame graph work in a browser" {
	need_browser
	write_shop >shop.txt
	write_shop 300 >slower.txt
	write_deep >deep.txt
	record_hostile
	for kind in html svg; do
		cgreport shop.txt -o shop.$kind
		cgreport slower.txt --diff shop.txt -o diff.$kind
		cgreport deep.txt -o deep.$kind
		cgreport hostile.data -o hostile.$kind
		cgreport shop.txt --time 1,2 -o empty.$kind
	done
	write_function_graph | cgreport - -o graph.html
	write_switches 101 | cgreport - --analysis threads -o switches.html
	HOSTILE_SHOWN=$HOSTILE_SHOWN node --test-reporter=spec "$VIEWS/web.test.js"
}

@test "the page is one file that names no other" {
	write_shop | cgreport - -o shop.html
	run -1 grep -E 'https?:|src=|@import [^{]' shop.html
}

@test "a huge trace is thinned to what a browser can hold, and keeps its whole time" {
	need jq
	write_switches 250001 | cgreport - -o huge.html
	sed -n '/^{"title"/p' huge.html >data.json
	run -0 jq -r '.tracks | [.length, ([.list[].lanes[].start | length] | add), (.list[0].lanes[0].length | add)] | @tsv' data.json
	read -r length spans covered <<<"$output"
	assert_equal "$length" 2500000000
	assert_between "$spans" 50000 600000
	assert_equal "$covered" "$length"
}
