# cgrec --count-calls, on programs whose calls are known by construction.
# shellcheck disable=SC2154 # start_waiting sets $recorder
load ../support/common
load count

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	local compile=(cc -O2 -pthread "$PROGRAMS/calls.c")
	"${compile[@]}" -o plain
	"${compile[@]}" -no-pie -O0 -o fixed
	"${compile[@]}" -finstrument-functions -o instrumented
	"${compile[@]}" -pg -o gprof
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR"/{plain,fixed,instrumented,gprof} .
}

need_trampolines() {
	[[ $(uname -m) == x86_64 || $(uname -m) == aarch64 ]] || skip "no trampolines here"
}

# play PROGRAM: every scene, as an ordinary user.
play() {
	local scene
	for scene in fib:0 threads:0 fork:0 exec:0 longjmp:0 crash:139 kill:137; do
		run "-${scene#*:}" record --count-calls -- "$1" "${scene%:*}"
		assert_contains "$output" ' calls, 0 lost'
		assert_scene "${scene%:*}" "$(edges)"
	done
}

@test "an unmodified program is counted exactly, without root" {
	need_trampolines
	play ./plain
	run -0 cgreport --butterfly
	assert_lacks "$output" 'lower bound'
}

@test "so is one at a fixed address" {
	need_trampolines
	play ./fixed
}

@test "-finstrument-functions is counted exactly" { play ./instrumented; }

@test "-pg is counted exactly, and writes no gmon.out" {
	play ./gprof
	[[ ! -e gmon.out ]]
}

@test "a static program is counted through breakpoints, or told what it needs" {
	need_breakpoints
	cc -O2 -static -pthread "$PROGRAMS/calls.c" -o static
	record -q --count-calls=fib -- ./static fib
	assert_scene fib "$(edges)"
	run -125 record --count-calls -- ./static fib
	assert_contains "$output" 'need root'
	assert_contains "$output" -finstrument-functions
}

@test "other kinds of hook count once" {
	need_trampolines
	local flags=('-pg -finstrument-functions') each
	[[ $(uname -m) != x86_64 ]] || flags+=('-pg -mfentry')
	for each in "${flags[@]}"; do
		# shellcheck disable=SC2086 # several flags
		cc -O2 -pthread $each "$PROGRAMS/calls.c" -o other
		record -q --count-calls -- ./other fib
		assert_scene fib "$(edges)"
	done
}

@test "arguments and signal handlers are left as they were" {
	need_trampolines
	local program calls alarms
	for program in plain instrumented gprof; do
		assert_equal "$(record -q --count-calls -- "./$program" arguments)" "$(./plain arguments)"
		read -r calls alarms < <(record -q --count-calls -- "./$program" signals | tail -1)
		assert_edge "$(edges)" scene_signals leaf "$calls"
		assert_edge "$(edges)" handler in_handler "$alarms"
	done
}

@test "inlined code gets its caller in the source" {
	local compiler
	for compiler in gcc clang; do
		command -v "$compiler" || continue
		"$compiler" -O3 -finstrument-functions "$PROGRAMS/inlined.c" -o inlined
		record -q --count-calls -- ./inlined
		run -0 edges
		assert_edge "$output" main fib 1
		assert_edge "$output" fib fib 21890
		assert_edge "$output" fib add 10945
	done
}

@test "a tail call counts for the caller of the function that made it, as the header says" {
	need_trampolines
	cc -O2 "$PROGRAMS/tail.c" -o tail
	record -q --count-calls -- ./tail
	assert_edge "$(edges)" main middle 100
	assert_edge "$(edges)" main leaf 100
	run -0 cgreport --butterfly
	assert_contains "$output" 'tail call'
}

@test "exceptions pass through counted functions" {
	need_trampolines
	need g++
	local flag
	for flag in -g -finstrument-functions -pg; do
		g++ -O2 -fno-reorder-blocks-and-partition "$flag" "$PROGRAMS/throws.cpp" -o throws
		record -q --count-calls -- ./throws
		run -0 edges
		assert_edge "$output" main passer 100
		assert_edge "$output" passer thrower 100
		assert_edge "$output" main caught 100
	done
}

@test "libraries that take the same addresses are told apart" {
	cc -finstrument-functions "$PROGRAMS/plugin.c" -o host -ldl
	cc -finstrument-functions -shared -fPIC -DNAME=first "$PROGRAMS/plugin.c" -o first.so
	cc -finstrument-functions -shared -fPIC -DNAME=other "$PROGRAMS/plugin.c" -o other.so
	record -q --count-calls -- ./host ./first.so ./other.so ./first.so
	assert_edge "$(edges)" run first 2
	assert_edge "$(edges)" run other 1
}

@test "every kind of first instruction is moved, or left to a trap" {
	need_trampolines
	need_breakpoints
	cc "$PROGRAMS/entries.S" -o entries
	run -42 record --count-calls -- ./entries
	run -0 edges
	assert_edge "$output" main plain 4
	assert_equal "$(grep '^main,' <<<"$output" | grep -v ',2$')" main,plain,4
	assert_edge "$output" main tiny 2
	assert_edge "$output" main branches 2
}

@test "a moved branch keeps its condition" {
	[[ $(uname -m) == x86_64 ]] || skip "written for x86-64"
	cc "$PROGRAMS/conditions.c" -o conditions
	./conditions >plain
	record -q --count-calls='if_*' -- ./conditions | diff plain -
	assert_equal "$(edges | grep -c '^main,if_[a-z]*,4$')" 16
}

@test "a loop that cannot be told from a call is named" {
	[[ $(uname -m) == x86_64 ]] || skip "only on x86-64 does a patch take several instructions"
	# shellcheck disable=SC2016 # a constant, not a variable
	printf '%s\n' '.globl main; .type main, @function' 'main: mov $0, %eax; dec %edi; jns main' \
		'pop %rcx; jmp *%rcx; .size main, . - main' | cc -Wa,--noexecstack -xassembler - -o spin
	run -0 record -q --count-calls -- ./spin
	assert_contains "$output" 'the counts of main are upper bounds'
	assert_contains "$(cgreport --butterfly)" 'the counts of main are upper bounds'
	need_breakpoints
	run -0 record -q --probe main -- ./spin
	assert_contains "$output" 'upper bound'
}

@test "a case of a switch among the first instructions is not patched over" {
	[[ $(uname -m) == x86_64 ]] || skip "only on x86-64 does a patch take several instructions"
	need_breakpoints
	cat >switch.s <<-'END'
		.globl main; .type main, @function
		main: xor %eax, %eax
		1: inc %eax; lea 3f(%rip), %rdx; movslq -4(%rdx,%rax,4), %rcx; add %rdx, %rcx; jmp *%rcx
		2: ret; .size main, . - main
		.section .rodata; 3: .long 1b - 3b, 1b - 3b, 2b - 3b
	END
	cc -Wa,--noexecstack switch.s -o switch
	run -3 record --count-calls -- ./switch
	assert_edge "$(edges)" '.*' main 1
}

@test "a handler finds a fault in a moved instruction where it would without cgrec" {
	need_trampolines
	need g++
	g++ -O2 -fnon-call-exceptions "$PROGRAMS/faults.cpp" -o faults
	./faults
	record -q --count-calls='[lc][oa][al]*' -- ./faults
	run -0 edges
	assert_edge "$output" '.*' load 1
	assert_edge "$output" '.*' load_or_zero 1
	assert_edge "$output" '.*' call_through 2
}

@test "a program at a fixed address is counted, however many functions it has" {
	[[ $(uname -m) == x86_64 ]] || skip "written for x86-64"
	awk 'BEGIN { for (i = 0; i < 70000; i++)
		printf ".type f%d, @function; f%d: mov $0, %%eax; ret; .size f%d, 6\n", i, i, i }' >many.s
	cc -O2 -no-pie -pthread -Wa,--noexecstack many.s "$PROGRAMS/calls.c" -o large
	run -0 record -v --count-calls -- ./large fib
	assert_matches "$output" 'counting 700[0-9][0-9] functions through trampolines'
	assert_scene fib "$(edges)"
}

@test "a Go function counts once a call, though its stack grows and it is preempted" {
	need go
	need_breakpoints
	GOCACHE=${GOCACHE:-$BATS_FILE_TMPDIR/go} go build -o grows "$PROGRAMS/grows.go"
	record -q --count-calls='main.[gh]*' -- ./grows
	assert_edge "$(edges)" '.*' main.grow 2000
	assert_edge "$(edges)" main.main main.hot 30000
	record -q --call-graph fp --probe main.grow -- ./grows
	assert_equal "$(hits main.grow 'main.grow ')" 2000
}

@test "a child that outlives the command is waited for, or makes the counts lower bounds" {
	need_trampolines
	local ways=(plain instrumented) program
	! cc -O2 -static -pthread "$PROGRAMS/calls.c" -o static || { need_breakpoints && ways+=(static); }
	for program in "${ways[@]}"; do
		run -0 record --count-calls=leaf -- "./$program" orphan
		assert_lacks "$output" 'still runs'
		assert_edge "$(edges)" repeat leaf 1000
	done
	run -0 record -q --count-calls -x plain -- sh -c '(until [ -e stop ] || [ ! -e plain ]; do
		sleep 0.1; done) >&- 2>&- 3>&- & ./plain fib'
	touch stop
	assert_contains "$output" 'still runs'
	assert_contains "$(cgreport --butterfly)" 'lower bound'
}

@test "functions of an object without hooks are counted too, and the others only once" {
	need_trampolines
	printf 'volatile int v; void bare(void) { v += 1000; } void unused(void) { v += 2000; }' |
		cc -O2 -c -xc - -o bare.o
	local flags
	for flags in -pg -finstrument-functions '-finstrument-functions -fno-plt'; do
		[[ $flags != *plt || $(uname -m) == x86_64 ]] || continue
		# shellcheck disable=SC2086 # several flags
		echo 'void bare(void); int main(void) { bare(); bare(); return 0; }' |
			cc -O2 $flags bare.o -xc - -o mixed
		record -q --count-calls -- ./mixed
		assert_edge "$(edges)" main bare 2
		assert_edge "$(edges)" '.*' main 1
		run -0 cgreport --coverage
		assert_contains "$output" 'Of 3 functions that were watched, 2 ran'
	done
}

@test "a glob chooses the callees, and a mistyped one gets the nearest" {
	need_trampolines
	local program
	for program in plain instrumented gprof; do
		record -q --count-calls='le?f' -- "./$program" threads
		assert_equal "$(edges)" repeat,leaf,4000
	done
	run -125 record --count-calls=laef -- ./plain fib
	assert_contains "$output" "did you mean 'leaf'"
	run -0 record --count-calls=laef -- ./instrumented fib
	assert_contains "$output" "did you mean 'leaf'"
}

@test "a script's programs are counted by their hooks, or with -x" {
	need_trampolines
	printf '#!/bin/sh\n./instrumented repeat 7 && ./plain repeat 30\n' >script
	chmod +x script
	record -q --count-calls -- ./script
	assert_edge "$(edges)" repeat leaf 7
	record -q --count-calls -x plain -- ./script
	assert_edge "$(edges --comms plain)" repeat leaf 30
}

@test "a run that escapes the library makes the counts lower bounds" {
	run -0 record --count-calls -- ./instrumented bare-exec
	assert_contains "$output" '1 of the 2 runs'
	run -0 cgreport --butterfly
	assert_contains "$output" 'lower bound'
}

@test "coverage lists what never ran, and no start-up code" {
	need_trampolines
	local program
	for program in plain instrumented gprof; do
		record -q --count-calls -- "./$program" fib
		run -0 cgreport --coverage
		assert_contains "$output" scene_threads
		assert_lacks "$output" scene_fib
		assert_lacks "$output" frame_dummy
	done
}

@test "the file does not grow with the calls" {
	record -q --count-calls -o few -- ./instrumented repeat 1000
	local start=$SECONDS
	record -q --count-calls -o many -- ./instrumented repeat 10000000
	assert_edge "$(edges many)" repeat leaf 10000000
	# It does grow with time, since the sums are written twice a second.
	assert_between "$(stat -c %s many)" 1 $(($(stat -c %s few) + 300 * (1 + SECONDS - start)))
}

has_leaf_calls() { [[ $(edges 2>/dev/null) == *repeat,leaf,$1* ]]; }

@test "counts reach the file while the program runs, and outlast a killed cgrec" {
	start_waiting record -q --count-calls=leaf -- ./instrumented
	step
	wait_until has_leaf_calls 400
	kill -9 "$recorder"
	finish_waiting || true
	assert_equal "$(edges)" repeat,leaf,400
	assert_contains "$(cgreport --butterfly)" 'lower bound'
}

@test "the library is found beside cgrec, or said to be missing" {
	mkdir 'odd place'
	cp "$BUILD/cgrec" "$BUILD/libcgprof-count.so" 'odd place'
	as_user 'odd place/cgrec' -q --count-calls -- ./instrumented fib
	assert_scene fib "$(edges)"
	CGPROF_COUNT_LIBRARY=absent.so run record --count-calls=fib -- ./instrumented fib
	assert_contains "$output" 'cannot find absent.so'
}

@test "an i386 program is counted with a library of its own kind" {
	need i686-linux-gnu-gcc
	local root=/usr/i686-linux-gnu/lib flag
	"$root/ld-linux.so.2" --version || skip "this kernel runs no i386 programs"
	i686-linux-gnu-gcc -O2 -D_GNU_SOURCE -I "$SOURCE" -shared -fPIC -fno-builtin \
		-fvisibility=hidden -mgeneral-regs-only "$SOURCE"/record/probes/library/*.[cS] -o i386.so
	for flag in -pg -finstrument-functions; do
		i686-linux-gnu-gcc -O2 -pthread "$flag" "$PROGRAMS/calls.c" -o small \
			"-Wl,--dynamic-linker,$root/ld-linux.so.2,-rpath,$root"
		CGPROF_COUNT_LIBRARY=i386.so record -q --count-calls -- ./small fib
		assert_scene fib "$(edges)"
		CGPROF_COUNT_LIBRARY=i386.so record -q --count-calls -- ./small longjmp
		assert_scene longjmp "$(edges)"
	done
}

@test "functions that can be neither patched nor trapped are named, and the rest counted" {
	[[ $(uname -m) == x86_64 ]] || skip "only on x86-64 can a function be too short"
	{
		printf 'int f%d(int x) { return x; }\n' {1..6}
		echo 'int big(int x) { return x * 1000 + 1000; } int main(void) { return big(-1); }'
	} | cc -O1 -fno-inline -fno-ipa-pure-const -fcf-protection=none -xc - -o short
	run -0 record --count-calls -- ./short
	assert_contains "$output" 'calls of f1, f2, f3, f4, f5 and 1 more are not counted'
	assert_edge "$(edges)" main big 1
	assert_contains "$(cgreport --butterfly)" 'lower bound'
}

@test "a real program's counts equal callgrind's" {
	need_trampolines
	need_breakpoints
	need valgrind
	# A program over our base library, built without tail calls, for which callgrind has another rule.
	cc -O2 -fno-optimize-sibling-calls -fno-reorder-blocks-and-partition -D_GNU_SOURCE \
		-I "$SOURCE" "$PROGRAMS/words.c" "$SOURCE"/base/{buffer,error,file,id_index}.c \
		"$SOURCE"/base/{memory,string_set,suggest,text,vector}.c -o words
	record -q --count-calls -- ./words "$SOURCE/LICENSE" >ours.out
	valgrind -q --tool=callgrind --separate-recs=1 --compress-strings=no \
		--callgrind-out-file=theirs ./words "$SOURCE/LICENSE" >theirs.out
	cmp ours.out theirs.out
	nm words | awk '$2 ~ /^[tT]$/ { print $3 }' >own
	awk 'NR == FNR { own[$1]; next }
		/^fn=/ { caller = substr($0, 4) }
		/^cfn=/ { callee = substr($0, 5) }
		/^calls=/ && caller in own && callee in own && caller !~ /^(_|frame_dummy)/ {
			calls[caller "," callee] += substr($1, 7) }
		END { for (edge in calls) print edge "," calls[edge] }' own theirs | sort >expected
	edges | awk -F, 'NR == FNR { own[$1]; next } $1 in own' own - | sort | diff expected -
	assert_between "$(wc -l <expected)" 15 1000
}
