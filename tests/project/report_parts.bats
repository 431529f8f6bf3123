#!/usr/bin/env bats
# Each part of cgreport is given only what it needs.
load ../support/common

@test "only main.c and cli/ see all of cgreport's options" {
	cd "$SOURCE/report"
	run -0 grep -rlE --include='*.[ch]' 'cli/(options|option_values|dispatch|destination)\.h|struct options\b' .
	assert_equal "$(grep -v '^\./cli/' <<<"$output")" ./main.c
}

@test "cgreport reads the table of event kinds, and names no kind" {
	cd "$SOURCE"
	kinds=$(grep -oP '^\t\[\KCOUNTER_\w+' libsample/event_kind.c)
	assert_equal "$(sort <<<"$kinds")" "$(grep -oP '^\t\KCOUNTER_\w+(?= = )' libsample/event_kind.h | sort)"
	run -1 grep -rnwF --include='*.[ch]' "$kinds" report
}
