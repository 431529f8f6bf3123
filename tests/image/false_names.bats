#!/usr/bin/env bats
# Code that invites the name of a function that never ran.
load image

@test "an indirect call that ends like a direct one restores no tail caller" {
	need_x86_64
	cc -O2 "$PROGRAMS/call_bytes.c" -o call_bytes
	record ./call_bytes
	fold
	assert_share folded 'never_ran' 0 0
	assert_share folded ';main;by_table;after_table' 10
	assert_share folded ';main;by_slot;after_slot' 10
	assert_share folded ';main;by_name;jumper;after_jumper' 10
}
