#!/usr/bin/env bats
# Each part of cgreport is given only what it needs.
load ../support/common

@test "only main.c and cli/ see all of cgreport's options" {
	cd "$SOURCE/report"
	run -0 grep -rlE --include='*.[ch]' 'cli/(options|option_values|dispatch|destination)\.h|struct options\b' .
	assert_equal "$(grep -v '^\./cli/' <<<"$output")" ./main.c
}
