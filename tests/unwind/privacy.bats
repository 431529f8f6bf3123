#!/usr/bin/env bats
# What a recording holds of the program's memory.
load profile

secrets_in() {
	"$BUILD/tests/unwind/stored_words" "$1" >words
	[[ -s words ]] || echo 'no dumps'
	grep -aoE 'IN-THE-ENVIRONMENT|ON-THE-STACK|REGISTER|BEHINDFP' words | sort -u | xargs
}

@test "no mode stores the environment or the data of stack and registers, unless --raw-dumps" {
	need_x86_64
	cc -O2 -fno-asynchronous-unwind-tables "$PROGRAMS/secrets.c" -o secrets
	export TOKEN=IN-THE-ENVIRONMENT
	local mode
	for mode in auto dwarf; do
		cgrec -q --call-graph $mode -- ./secrets
		assert_equal "$mode: $(secrets_in cg.data)" "$mode: "
		cgrec -q --call-graph $mode --raw-dumps -- ./secrets
		assert_contains "$(secrets_in cg.data)" 'IN-THE-ENVIRONMENT ON-THE-STACK REGISTER'
	done
}
