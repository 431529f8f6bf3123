#!/usr/bin/env bats
# The page and the SVG flame graph in real browsers. The folder web holds the checks.
load views
load web/inputs

# use_browser NAME SCRIPT
use_browser() {
	write_profiles
	write_traces
	write_comparisons
	cgreport "$SOURCE/tests/libsample/recordings/v2-heap.data" -o heap.html
	BROWSER=$1 SOURCE=$SOURCE SHARED=$SHARED HOSTILE_SHOWN=$HOSTILE_SHOWN node --test-reporter=spec "$VIEWS/web/$2"
}

@test "the page and the flame graph work in Chromium" {
	need_browser
	use_browser chromium all.js
}

# The figures do not depend on the browser, so for time only Chromium compares them all.
@test "the page and the flame graph work in Firefox" {
	need_node_package puppeteer-core
	[[ -n ${FIREFOX-} ]] || command -v firefox >/dev/null || need firefox-esr
	use_browser firefox interface.js
}

@test "the page is one file that names no other" {
	write_shop | cgreport - -o shop.html
	run -1 grep -E 'https?:|src=|@import [^{]' shop.html
}

# query_page FILTER: of the page on standard input.
query_page() {
	sed -n '/^{"title"/p' | jq -c "$1"
}

@test "a thread that is sampled before its main thread has one strip" {
	need jq
	printf '%s\n' 'task 10 11 app' '2 work' 'task 10 10 app' '1 main' 'task 10 11 app' '2 work' | make_data early.data
	cgreport early.data -o early.html
	# shellcheck disable=SC2016 # jq's own
	run -0 query_page '.profile | .threads as $all | [.events[0].entries.thread | unique[] | $all[.].tid] | sort' <early.html
	assert_equal "$output" '[10,11]'
}

@test "a differential page lists no box whose change follows from its weights" {
	need jq
	write_wide >before.txt
	sed 's/hot 1500/hot 3000/' before.txt | cgreport - --diff before.txt -o wide.html
	run -0 query_page '.profile.events[0].base | [.topDown, .inverted, .usual | .change | length]' <wide.html
	assert_equal "$output" '[1,1,5]'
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
