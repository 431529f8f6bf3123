#!/usr/bin/env bats
# What cgprobe prints, and what it says when it cannot.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

PROGRAMS=$BATS_TEST_DIRNAME/programs

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cp "$PROGRAMS/known.c" .
	gcc -O2 -g known.c -o known
	g++ -O2 -g "$PROGRAMS/shapes.cpp" -o shapes
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR"/{known,shapes} .
}

line_of() { grep -n -m1 -F "$1" "$PROGRAMS/known.c" | cut -d: -f1; }

address_of() { cgprobe -x "$1" "$2" | cut -f2; }

@test "--lines numbers, from 000, only the lines that can take a probe" {
	run -0 cgprobe -x known --lines walk
	assert_equal "${lines[0]}" "<walk@$BATS_FILE_TMPDIR/known.c:$(line_of 'int walk(')>"
	assert_equal "${lines[1]}" '000  OWN_FRAME int walk(const struct node *at)'
	assert_contains "$output" $'\n007                  at = at->next;\n             }\n'
	assert_matches "${lines[-1]}" '^.{5}}$'
	assert_equal "$(cgprobe -x known -L walk)" "$output"
	assert_equal "$(cgprobe -x known --list-lines walk)" "$output"
}

@test "a source file's lines may end in CR, as they may for the compiler" {
	tr '\n' '\r' <"$PROGRAMS/known.c" >known.c
	gcc -O2 -g known.c -o carriage
	assert_equal "$(cgprobe -x carriage --lines walk | tail -n +2)" "$(cgprobe -x known --lines walk | tail -n +2)"
}

@test "a source line cannot drive the terminal" {
	printf 'int main(void)\n{\n\treturn 0; /* \e[2J\t\xc2\x9b */\n}\n' >hostile.c
	gcc -g hostile.c -o hostile
	run -0 cgprobe -x hostile --lines main
	assert_matches "$output" 'return 0; /\* \\x1b\[2J +\\xc2\\x9b \*/'
}

@test "every number that --lines shows resolves, and no other does" {
	local function number shown
	for function in classify walk pick split scale; do
		shown=$(cgprobe -x known --lines "$function" | grep -oE '^[0-9]{3}' | xargs)
		run cgprobe -x known "$function":{000..030}
		assert_equal "$(grep -oP "^$function:\K\d+(?=\t)" <<<"$output" | uniq | xargs)" "$shown"
	done
	number=$(address_of known walk:5)
	assert_equal "$(address_of known walk:005)" "$number"
}

@test "a site is SPEC, address, function+offset and file:line" {
	run -0 cgprobe -x known walk
	assert_equal "$output" "$(printf 'walk\t0x%x\twalk+0\t%s:%d' \
		"0x$(nm known | awk '$3 == "walk" { print $1 }')" "$BATS_FILE_TMPDIR/known.c" "$(line_of 'int walk(')")"
}

@test "the forms that name one line agree" {
	local expected spec
	expected=$(address_of known walk:7)
	[[ -n $expected ]]
	for spec in "known.c:$(line_of 'at = at->next')" "walk@'at ='" "walk:'at  =at->'" 'walk@at =' \
		known.c:walk:7 "walk+$((expected - $(address_of known walk)))"; do
		assert_equal "$(address_of known "$spec")" "$expected"
	done
}

@test "a line with no code names the nearest that have some" {
	run -1 cgprobe -x known walk:3
	assert_contains "$output" 'the nearest with code are walk:2 and walk:4'
	run -1 cgprobe -x known walk:90
	assert_contains "$output" 'the function ends at line 10'
	run -1 cgprobe -x known known.c:1
	assert_contains "$output" "the nearest with code is known.c:$(line_of 'void note(')"
}

@test "an offset inside an instruction, or past the end, is refused" {
	run -1 cgprobe -x known note+1
	assert_contains "$output" 'inside an instruction'
	assert_contains "$output" 'note+0 and note+'
	run -1 cgprobe -x known note+4000
	assert_contains "$output" 'bytes long'
}

@test "ambiguous text lists its lines, and a slip gets the nearest name" {
	run -1 cgprobe -x known "walk@'total'"
	assert_contains "$output" ":5 'total += at->value"
	run -1 cgprobe -x known clasify
	assert_contains "$output" "did you mean 'classify'?"
	run -1 cgprobe -x known walk@nite
	assert_contains "$output" "did you mean 'note'?"
	run -1 cgprobe -x known 'walk:'
	assert_contains "$output" 'is not a probe point'
}

@test "C++ names are found by their end, and ambiguous ones are listed" {
	run -1 cgprobe -x shapes area
	assert_contains "$output" 'shapes::Circle::area(int) const at shapes.cpp:'
	assert_contains "$output" 'shapes::Square::area(int) const at shapes.cpp:'
	run -1 cgprobe -x shapes grow
	assert_contains "$output" 'grow(double)'

	run -0 cgprobe -x shapes Circle::area 'grow(double)' shapes::hidden _Z4growi main@Square::area
	assert_equal "${#lines[@]}" 5
	assert_contains "${lines[1]}" $'\tgrow(double)+0\t'
	assert_contains "${lines[2]}" $'\tmain+'
	assert_equal "$(address_of shapes twice | wc -l)" 2
	assert_equal "$(address_of shapes 'twice<int>' | wc -l)" 1
}

@test "a callee may have parameters, an indirect one is explained, and a lambda has its line" {
	assert_equal "$(address_of shapes 'main@grow(double)' | wc -l)" 1
	printf '%s\n' 'int run(int (*step)(int)) {' 'auto f = [](int x) __attribute__((noinline)) { return x * x; };' \
		'return f(step(1)) + 1; }' >lambda.cpp
	g++ -O1 -g -shared -fPIC lambda.cpp -o lambda.so
	assert_contains "$(cgprobe -x lambda.so 'operator()')" lambda.cpp:2
	assert_contains "$(cgprobe -x lambda.so --lines 'operator()')" '000  auto f'
	run -1 cgprobe -x lambda.so run@step
	assert_contains "$output" "through a pointer has no name"
}

@test "static functions of one name are told apart by file" {
	echo 'static __attribute__((noinline)) int helper(int x) { return x * 3; } int a(int x) { return helper(x) + 1; }' >a.c
	sed 's/int a(/int b(/; s/3/5/' a.c >b.c
	gcc -O2 -g -shared -fPIC a.c b.c -o both.so
	run -1 cgprobe -x both.so helper
	assert_contains "$output" 'helper at a.c:1, helper at b.c:1'
	run -0 cgprobe -x both.so b.c:helper
	assert_matches "$output" $'^b.c:helper\t[^\n]*/b.c:1$'
}

@test "a split function is entered at its inlined start, and its later lines are found" {
	gcc -O2 -g "$PROGRAMS/parted.c" -o parted
	assert_contains "$(nm parted)" guarded.part
	run -0 cgprobe -x parted guarded
	assert_equal "$(cut -f3 <<<"$output" | cut -d+ -f1 | xargs)" 'main main main'
	assert_equal "$(address_of parted main@guarded)" "$(address_of parted guarded)"
	run -0 cgprobe -x parted guarded@puts
	assert_contains "$output" 'guarded.part.0+'
}

@test "with no source, all but text matching works, and --source-dir mends that" {
	mkdir gone elsewhere
	cp "$PROGRAMS/known.c" gone
	gcc -O2 -g gone/known.c -o moved
	mv gone/known.c elsewhere
	run -0 --separate-stderr cgprobe -x moved --lines walk
	assert_contains "$stderr" --source-dir
	assert_contains "$output" '007  known.c:'
	cgprobe -x moved walk:7 walk@note walk@return
	run -1 cgprobe -x moved "walk@'at ='"
	assert_contains "$output" --source-dir
	cgprobe -x moved --source-dir elsewhere "walk@'at ='"
}

@test "with symbols only, entry, offset, callee and return work" {
	local spec
	objcopy --strip-debug known bare
	for spec in walk walk+0 walk@return split@return split@complain pick@return; do
		assert_equal "$(address_of bare "$spec")" "$(address_of known "$spec")"
	done
	run -0 cgprobe -x bare walk
	assert_contains "$output" $'\t??:0'
	run -1 cgprobe -x bare walk:7
	assert_contains "$output" 'no debug data'
}

@test "--funcs lists names, by glob" {
	assert_equal "$(cgprobe -x known --funcs 'c*y' | xargs)" classify
	assert_equal "$(cgprobe --funcs -x shapes 'shapes::*::area' | wc -l)" 2
	assert_contains "$(cgprobe -x known --funcs)" $'\nwalk'
	run -1 cgprobe -x known --funcs 'none*'
}

@test "sites are the instructions that objdump sees, on ARM and i386 too" {
	local target compiler address
	for target in aarch64-linux-gnu arm-linux-gnueabihf 'arm-linux-gnueabihf -marm' i686-linux-gnu; do
		read -ra compiler <<<"$target"
		need "${compiler[0]}-gcc"
		"${compiler[0]}-gcc" "${compiler[@]:1}" -O2 -g "$PROGRAMS/known.c" -o cross
		"${compiler[0]}-objdump" -d --no-show-raw-insn cross >code
		cgprobe -x cross scale scale@return walk:7 pick:5 >sites
		assert_equal "$(cut -f1 sites | uniq | xargs)" 'scale scale@return walk:7 pick:5'
		assert_between "$(wc -l <sites)" 8 12
		while read -r _ address _; do
			grep -q "^ *${address#0x}:" code || fail "no instruction of $target starts at $address"
		done <sites
		for address in $(address_of cross walk@return); do
			assert_matches "$(grep "^ *${address#0x}:" code)" 'ret|pop.*pc|bx'
		done
		address=$(address_of cross walk@note)
		assert_matches "$(grep "^ *${address#0x}:" code)" '(bl|call).*<note>'
	done
}

@test "in a relocatable file, as a module is, calls are followed through relocations" {
	gcc -O2 -c "$PROGRAMS/known.c" -o known.ko
	assert_equal "$(address_of known.ko split@complain | wc -l)" 1
	assert_equal "$(address_of known.ko pick@return | wc -l)" "$(address_of known pick@return | wc -l)"
}

@test "a wrong file or command line gets its cause" {
	run -1 cgprobe -x missing main
	assert_contains "$output" 'No such file'
	run -1 cgprobe -x "$PROGRAMS/known.c" main
	assert_contains "$output" ELF
	run -2 cgprobe main
	assert_contains "$output" '-x BINARY'
	run -2 cgprobe -x known --linse main
	assert_contains "$output" "did you mean '--line"
}
