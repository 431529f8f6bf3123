#!/usr/bin/env bats
# Each test meets a problem, finds the remedy in the message, follows it, and sees the problem gone.
load helpers

setup_file() { cc -O2 -g "$SOURCE/tests/report/programs/brief.c" -o "$BATS_FILE_TMPDIR/brief"; }

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/brief" .
	export CGPROF_CACHE_SIZE=0
}

# build OPTION...
build() { cc -O2 "$@" "$SOURCE/tests/report/programs/brief.c" -o brief; }

# follow_each: for each line "FAILING COMMAND#REMEDY#MENDED COMMAND" of stdin.
follow_each() {
	local failing remedy mended
	while IFS='#' read -r failing remedy mended; do
		run ! sh -c "$failing" </dev/null
		assert_contains "$output" "$remedy"
		sh -c "$mended" </dev/null || fail "that did not help: $mended"
	done
}

# assert_callers_found [OPTION]...: of the function that works.
assert_callers_found() {
	folded --symbols work "$@" >stacks
	assert_share stacks ';main;roomy;work' 99
}

@test "cgrec's remedies for its options work" {
	follow_each <<-'END'
	cgrec -k mono true#leave out perf's -k CLOCK#cgrec true
	cgrec --switch-output=1s true#use --rotate SECONDS#cgrec --rotate 1 true
	cgrec --switch-max-files 2 true#use --keep N, with --rotate#cgrec --keep 2 --rotate 1 true
	cgrec --frequency 99 true#did you mean '--freq'#cgrec --freq 99 true
	cgrec --timer -c 5 true#-c 1000000 gives#cgrec --timer -c 1000000 true
	cgrec --no-dumps --call-graph dwarf true#use -g in its place#cgrec --no-dumps -g true
	cgrec -m 4 --call-graph dwarf,32768 true#use a larger -m#cgrec -m 16 --call-graph dwarf,32768 true
	cgrec -m 16 --call-graph dwarf,65528 true#a smaller dump#cgrec -m 16 --call-graph dwarf,4096 true
	cgrec --keep 2 true#add --rotate SECONDS#cgrec --keep 2 --rotate 1 true
	cgrec --rotate 0.01 true#give 0.1 seconds or more#cgrec --rotate 0.1 true
	cgrec --max-size 100 true#give 4K or more#cgrec --max-size 4K true
	cgrec --sampler preload -e page-faults true#use --sampler perf#cgrec --sampler perf -e page-faults true
	END
}

@test "cgrec's remedies for its command and its output work" {
	follow_each <<-'END'
	cgrec brief 1#did you mean ./brief?#cgrec ./brief 1
	chmod -x brief; cgrec ./brief 1#run: chmod +x ./brief#chmod +x ./brief; cgrec ./brief 1
	cgrec -o no/cg.data true#a folder that exists#mkdir no; cgrec -o no/cg.data true
	echo text >notes; cgrec -o notes true#or remove that one#rm notes; cgrec -o notes true
	ln -s target link; cgrec -o link true#give -o the path that it points to#cgrec -o target true
	cgrec --rotate 1 --on-rotate 'echo x' true#one executable, without arguments#cgrec --rotate 1 --on-rotate echo true
	END
}

@test "an option of perf's is not mistaken for one that only looks like it" {
	local option
	for option in --all-cgroups --period --uid --raw-samples; do
		run -125 cgrec "$option" true
		assert_lacks "$output" "did you mean"
	done
	for option in --parent --verbose --tasks --switch-on --ignore-callees; do
		run -2 cgreport "$option"
		assert_contains "$output" "see 'cgreport --help'"
	done
}

@test "cgreport's remedies for its options and inputs work" {
	printf '5 main;operator()\n1 main;rare\n9000 main;work\n' | make_data cg.data
	follow_each <<-'END'
	cgreport --focus 'operator('#put a backslash before#cgreport -g none --focus 'operator\(' | grep 'operator()'
	cgreport --butterfly work#write --butterfly=work#cgreport --butterfly=work
	cgreport --fail-above 9#add --diff BASE#cgreport --fail-above 9 --diff cg.data
	cgreport --pack#give it -o FILE#cgreport --pack -o packed.data
	cgreport -o picture.png#end it in .svg#cgreport -o picture.svg
	cgreport --annotate zzzzzzzz#'cgreport --stdio -g none' lists#cgreport --stdio -g none | grep rare
	cgreport --butterfly=zzzzzzzz#'cgreport --stdio -g none -s symbol' lists#cgreport --stdio -g none -s symbol | grep rare
	cgreport --time 0%-50% - <cg.data#give seconds, as in +0.5,+2#cgreport --time +0.5,+2 - <cg.data
	END
}

@test "recording as cgreport advises gives what was missing" {
	cgrec -q -- ./brief 10 20
	follow_each <<-'END'
	cgreport --event off-cpu#record with 'cgrec --off-cpu'#cgrec --off-cpu ./brief 10 20 && cgreport --event off-cpu
	cgrec --off-cpu -e page-faults -c 1 ./brief 1 20; cgreport --event wall#or with --timer#cgrec --off-cpu -e page-faults --timer -c 1000000 ./brief 10 20 && cgreport --event wall
	END
	build -finstrument-functions
	follow_each <<-'END'
	cgreport --coverage#record with 'cgrec --count-calls'#cgrec --count-calls ./brief 1 && cgreport --coverage
	END
}

@test "a program that gave no samples gives some when recorded as advised" {
	cgrec -q -F 1 -- ./brief 30
	assert_contains "$(cgreport)" "raise -F"
	cgrec -q -F 999 -- ./brief 30
	assert_callers_found
	cgrec -q --timer -c 1000000000 -- ./brief 30
	run -0 cgreport
	assert_contains "$output" "lower -c"
	assert_lacks "$output" "raise -F"
	cgrec -q --timer -c 1000000 -- ./brief 30
	assert_callers_found
}

@test "filters are not blamed where there are none" {
	printf '%s\n' 'unsampled 500000' 'counter 3 1 off-cpu' '5 main;rest' | make_data cg.data
	run -0 cgreport --event cpu-clock
	assert_contains "$output" "only the other events have any; pick one with --event"
	assert_equal "$(folded --event off-cpu)" "prog;main;rest 5000"
	assert_contains "$(cgreport --event off-cpu --comms other)" "the filters pass none"
}

@test "missing names come back with the files that the report asks for" {
	need objcopy
	mkdir -p debug "root$PWD"
	objcopy --only-keep-debug brief debug/brief.debug
	cp brief "root$PWD"
	objcopy --strip-all brief
	cgrec -q -- ./brief
	assert_matches "$(cgreport)" ' brief .*no symbols; .*--debug-dir'
	assert_callers_found --debug-dir debug
	build -DROOM=32
	assert_matches "$(cgreport)" ' brief .*rebuilt since; .*--symfs or --debug-dir'
	assert_callers_found --symfs root
	rm brief
	assert_matches "$(cgreport)" ' brief .*file not found; .*--symfs or --debug-dir'
	assert_callers_found --debug-dir root
}

@test "missing source comes back with -g or --source-dir, and -g is advised only where it is missing" {
	mkdir before
	cp "$SOURCE/tests/report/programs/brief.c" before
	cc -O2 before/brief.c -o brief
	cgrec -q -- ./brief
	assert_contains "$(cgreport --annotate work)" "build with -g"
	cc -O2 -g before/brief.c -o brief
	cgrec -q -- ./brief
	assert_contains "$(cgreport --annotate work)" "sink++"
	run cgreport --annotate work --ignore '^work$'
	assert_lacks "$output" "with -g"
	mv before after
	assert_contains "$(cgreport --annotate work)" "give --source-dir"
	assert_contains "$(cgreport --annotate work --source-dir after)" "sink++"
	rm brief
	run -0 cgreport --annotate "$(folded | sed -E 's/.*;(brief[^;]*) [0-9]+$/\1/p; d' | head -n 1)"
	assert_contains "$output" "--symfs"
	assert_lacks "$output" "with -g"
}

@test "cut stacks are whole when recorded or built as advised" {
	build -DROOM=8192 -fomit-frame-pointer
	cgrec -q --call-graph fp -- ./brief
	assert_matches "$(cgreport)" 'chain ended; record with cgrec --call-graph auto, or build with -fno-omit-frame-pointer'
	cgrec -q --call-graph fp --call-graph auto -- ./brief
	assert_callers_found
	build -DROOM=100000
	cgrec -q --call-graph dwarf -- ./brief
	assert_matches "$(cgreport)" 'deeper than its dump; record with cgrec --call-graph auto, .* or build with -fno-omit-frame-pointer'
	build -DROOM=100000 -fno-omit-frame-pointer
	for mode in fp dwarf; do
		cgrec -q --call-graph $mode -- ./brief
		assert_callers_found
	done
}

@test "nobody is told to record as they did" {
	build -DROOM=100000
	(($(</proc/sys/kernel/perf_event_max_sample_rate) > 10000)) || skip "the kernel limits the rate"
	cgrec -q -g -F 10001 -- ./brief
	assert_contains "$(cgreport)" "deeper than its dump; record with -F 10000 or less, or build"
	folded >stacks
	assert_contains "$(cgreport stacks)" "the input marks it as cut; report from the recording itself"
	printf '%s\n' 'fact sampler perf' 'counter 2 0 probe' 'set end 2' '5 deep' 'set end 8' '5 bare@libfp.so' |
		make_data cg.data
	run -0 cgreport
	assert_contains "$output" "deeper than its dump; build with -fno-omit-frame-pointer"
	assert_contains "$output" "chain ended; build it with -fasynchronous-unwind-tables"
	assert_lacks "$output" "record with"
}
