#!/usr/bin/env bats
load views

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export CGPROF_CACHE=$PWD/cache
	cp "$VIEWS/programs/lines.c" .
	cc -O2 -g lines.c -o lines
	cgrec -q -o lines.data -- ./lines
	export LINES_DATA=$PWD/lines.data
}

# The Self share of the first line of the output that holds a text.
self_share() { grep -m1 -F "$1" <<<"$output" | awk '{ print $1 + 0 }'; }

# forge_first_instruction BINARY FUNCTION: a recording with one sample there.
forge_first_instruction() {
	local address
	address=$(readelf -sW "$1" | awk -v name="$2" '$8 == name { print $2; exit }')
	"$BUILD/tests/views/forge" "$PWD/$1" "$(printf %x $((16#$address & ~1)))" >cg.data
}

# assert_like_objdump TARGET FLAGS...: we and objdump see main's instructions at the same addresses.
assert_like_objdump() {
	need_library CAPSTONE
	need "$1-gcc" "$1-objdump"
	"$1-gcc" -O2 -g -Wl,--build-id "${@:2}" "$VIEWS/programs/lines.c" -o lines
	forge_first_instruction lines main
	run -0 cgreport --annotate main
	assert_lacks "$output" "No "
	assert_matches "$output" 'lines.c:[0-9]+ +while \(clock\(\)'
	assert_contains "$output" "<clock@plt>"
	assert_matches "$output" '<work[^>]*>'
	assert_lacks "$output" ".byte"
	assert_equal "$(awk '/^ .* [0-9a-f]+:  / { print $(/%  / ? 3 : 1) }' <<<"$output")" \
		"$("$1-objdump" -z --no-show-raw-insn --disassemble=main lines | awk '/^ +[0-9a-f]+:/ { print $1 }')"
}

@test "source lines get their share, with inlined code in its own line" {
	run -0 cgreport --annotate work "$LINES_DATA"
	assert_between "$(self_share 'three quarters')" 50 95
	assert_between "$(self_share 'a quarter')" 5 50
}

@test "a call's line holds the time of its callees" {
	run -0 cgreport --annotate main "$LINES_DATA"
	assert_between "$(grep -m1 -F 'work();' <<<"$output" | awk '{ print $(NF - 2) + 0 }')" 70 100
}

@test "an inlined function shows only its own code" {
	run -0 cgreport --annotate light "$LINES_DATA"
	assert_contains "$output" "light (inlined) in lines"
	assert_equal "$(self_share 'a quarter')" 100
	assert_lacks "$output" "three quarters"
}

@test "the instructions' weights add up to the table's" {
	need jq
	assert_equal "$(cgreport --annotate work --format json "$LINES_DATA" | jq '[.rows[].self_period] | add')" \
		"$(cgreport --format json "$LINES_DATA" | jq '.rows[] | select(.symbol == "work") | .self_period')"
	run -0 cgreport --annotate work --format csv "$LINES_DATA"
	assert_equal "${lines[0]}" symbol,dso,inlined,address,instruction,file,line,self_period,total_period
}

@test "a mistyped function gets the nearest name" {
	run -1 cgreport --annotate wrok "$LINES_DATA"
	assert_contains "$output" "did you mean 'work'?"
}

@test "a C++ function is found without its scope and parameters" {
	printf 'app;main;ns::Stack<int>::push(int) 3\napp;main;pushed(push) 1\n' >folded
	run -0 cgreport --annotate push folded
	assert_contains "$output" "ns::Stack<int>::push(int) in"
	assert_lacks "$output" pushed
	assert_contains "$output" "No disassembly: no file holds this code."
}

@test "moved source is named, and found with --source-dir" {
	mkdir old
	cp "$VIEWS/programs/lines.c" old
	cc -O2 -g -Wl,--build-id "$PWD/old/lines.c" -o lines
	forge_first_instruction lines main
	mv old new
	run -0 cgreport --annotate main
	assert_contains "$output" "old/lines.c was not found; give --source-dir DIR"
	run -0 cgreport --annotate main --source-dir new
	assert_lacks "$output" "No source"
}

@test "with no debug data there is assembly alone" {
	need_library CAPSTONE
	cc -O2 -Wl,--build-id "$VIEWS/programs/lines.c" -o lines
	forge_first_instruction lines main
	run -0 cgreport --annotate main
	assert_contains "$output" "No source: there is no debug data"
	assert_contains "$output" "<clock@plt>"
	assert_matches "$output" '100.00% +100.00% +[0-9a-f]+:  [a-z]'
}

@test "a packed recording gives its lines with no binary" {
	cp "$VIEWS/programs/lines.c" .
	cc -O2 -g -Wl,--build-id lines.c -o lines
	forge_first_instruction lines main
	cgreport --pack -o packed.data
	rm lines
	run -0 cgreport --annotate main packed.data
	assert_contains "$output" "No disassembly: the binary was not found"
	assert_matches "$output" '100.00% +lines.c:[0-9]+'
}

@test "x86-64 is disassembled" { assert_like_objdump x86_64-linux-gnu; }

@test "i386 is disassembled" { assert_like_objdump i686-linux-gnu; }

@test "arm64 is disassembled" { assert_like_objdump aarch64-linux-gnu; }

@test "riscv64 is disassembled" {
	assert_like_objdump riscv64-linux-gnu
	assert_matches "$output" 'sd +ra, [0-9]+\(sp\)'
	assert_contains "$output" "<clock@plt>"
}

@test "ARM is disassembled, with its literal pool as data" {
	assert_like_objdump arm-linux-gnueabihf -marm
	assert_contains "$output" ".word"
}

@test "Thumb is disassembled, with its literal pool as data" {
	assert_like_objdump arm-linux-gnueabihf -mthumb
	assert_contains "$output" ".word"
}

@test "hostile names and source stay text" {
	record_hostile
	for format in text csv json; do
		cgreport --annotate "$HOSTILE_SHOWN" --format $format hostile.data -o $format
		assert_harmless $format
	done
	assert_contains "$(cat text)" 'alert(3)\x1b]0;owned\x07\xff'
	assert_matches "$(sed -n 2p csv)" "^\"'="
}
