#!/usr/bin/env bats
# Names of code that is made at run time.
load image

teardown() { [[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"; }

# build_jit [PROGRAM]
build_jit() {
	need_x86_64
	cc -O1 "$PROGRAMS/${1:-jit}.c" -o jit
}

# assert_versions FIRST SECOND [OPTION]...: no false name, and so many percent of each are named.
assert_versions() {
	fold "${@:3}"
	assert_share folded 'in_first;second|in_second;first' 0 0
	grep in_first folded >early
	grep in_second folded >late
	assert_share early ';in_first;first' "$1"
	assert_share late ';in_second;second' "$2"
}

@test "code that is replaced has each name for its own time" {
	build_jit jit_reuse
	for how in dump held-dump untimed-dump map; do
		record ./jit "$how" >pid
		teardown
		assert_versions 20 20
	done
	cgreport --pack -o packed.data
	assert_equal "$(cgreport --format=folded packed.data)" "$(<folded)"
	assert_equal "$(cgreport --format=folded - <cg.data)" "$(<folded)"
}

@test "a jitdump's times leave no sample unnamed, also where the walk is left to the report" {
	build_jit jit_reuse
	record --call-graph dwarf ./jit held-dump
	assert_versions 80 80
	assert_share folded '\[JIT\]' 0 0
}

@test "a map that is written late names no code that was there before" {
	build_jit jit_reuse
	record ./jit late-map >pid
	teardown
	assert_versions 0 0
	record ./jit last-only-map >pid
	assert_versions 0 20
}

@test "a forked child keeps the names that its parent had then" {
	build_jit jit_reuse
	record ./jit fork-dump
	assert_versions 80 80
}

@test "perf's recording has timed names only with a jitdump and the monotonic clock" {
	need_perf
	build_jit jit_reuse
	perf record -q -N -F 2000 --call-graph dwarf,4096 -k mono ./jit dump
	assert_versions 80 80 perf.data
	for how in dump map; do
		perf record -q -N -F 2000 --call-graph dwarf,4096 ./jit "$how" >pid
		assert_versions 0 0 perf.data
	done
}

@test "the later line of a perf map holds, and the recording keeps it" {
	build_jit
	as_user cgrec -q ./jit map >pid
	rm "/tmp/perf-$(<pid).map"
	fold
	assert_share folded ';main;made at run time' 50
}

@test "time that was not sampled, after JIT code, stops no output that keeps the samples' order" {
	build_jit
	# An ordinary user's time in the kernel is not sampled.
	as_user cgrec -q sh -c './jit dump; dd if=/dev/zero of=/dev/null bs=1M count=2000 status=none'
	cgreport --format script >script
	assert_contains "$(<script)" 'made at run time'
	cgreport --pack -o packed.data
	assert_equal "$(cgreport --format=folded packed.data)" "$(cgreport --format=folded)"
}

@test "a jitdump file names code, also where the walk is left to the report" {
	build_jit
	for mode in auto dwarf; do
		record --call-graph "$mode" ./jit dump
		rm jit-*.dump
		fold
		assert_share folded ';made at run time' 50
		run -0 cgreport -q --stdio --no-children -g none --sort srcline
		assert_matches "$output" ' ([5-9][0-9]|100)[.][0-9]+% .*made.js:7'
	done
}

@test "a map in another pid and mount namespace is found" {
	build_jit
	unshare -rmpf true || skip "namespaces are not allowed"
	record unshare -rmpf sh -c 'mount -t tmpfs none /tmp && exec ./jit map'
	fold
	assert_share folded ';made at run time' 50
}

@test "a map behind a link is not read" {
	build_jit
	record ./jit link >pid
	run -0 cgreport --stdio
	assert_lacks "$output" "made at run time"
	assert_contains "$output" "no JIT map"
}

@test "a map of another user is not read" {
	need_root
	build_jit
	record ./jit foreign >pid
	fold
	assert_share folded ';\[JIT\]\+0x' 50
}

@test "perf's recording is named from the map that is still there" {
	need_perf
	build_jit
	perf record -q -N -F 2000 ./jit one-line >pid
	fold perf.data
	assert_share folded ';made at run time' 50
	cp perf.data copied.data
	fold copied.data
	assert_share folded ';made at run time' 50
}

# Runs ./jit with no map of its own, beside a true one of its code from just before it started.
# shellcheck disable=SC2016 # for the inner shell
STALE_MAP='setarch -R ./jit one-line >other; mv "/tmp/perf-$(cat other).map" /tmp/perf-$$.map
	touch -r before /tmp/perf-$$.map; exec setarch -R ./jit none'

@test "the map of an earlier process with the pid names nothing, in our recording or perf's" {
	need_perf
	build_jit
	setarch -R true || missing_tool "addresses cannot be fixed here"
	touch -d '0.1 seconds ago' before
	record sh -c "$STALE_MAP" >pid
	fold --pid "$(<pid)"
	assert_share folded '\[JIT\]' 50
	teardown

	touch -d '0.1 seconds ago' before
	perf record -q -N -F 2000 sh -c "$STALE_MAP" >pid
	fold --pid "$(<pid)" perf.data 2>said
	assert_share folded '\[JIT\]' 50
	assert_contains "$(<said)" "/tmp/perf-$(<pid).map is left out"
	fold --pid "$(<pid)" --symfs / perf.data
	assert_share folded ';made at run time' 50
}

@test "a map that was written after perf saw its process exit names nothing" {
	need_perf
	build_jit
	perf record -q -N -F 2000 ./jit one-line >pid
	touch -r perf.data -d '+3 seconds' "/tmp/perf-$(<pid).map"
	fold perf.data 2>said
	assert_share folded 'made at run time' 0 0
	assert_contains "$(<said)" "/tmp/perf-$(<pid).map is left out"
	fold --symfs / perf.data
	assert_share folded ';made at run time' 50
}

@test "a map may have any line ends, and a line that is not understood is reported" {
	need_perf
	build_jit
	perf record -q -N -F 2000 ./jit map >pid
	local map
	map=/tmp/perf-$(<pid).map
	{ echo '$ cat map' && tail -n 1 "$map"; } | tr '\n' '\r' >saved
	touch -r "$map" saved
	cp -p saved "$map"
	cgreport --format folded perf.data >folded 2>said
	assert_share folded ';made at run time' 50
	assert_contains "$(<said)" 'line 1 is not understood'
}

@test "node's functions are named from its map and from its jitdump" {
	need node
	for option in --perf-basic-prof --perf-prof; do
		cgrec -q node "$option" -e '
			function hotLoop() { let x = 0; for (let i = 0; i < 1e6; i++) x = x * 3 + i | 0; return x }
			while (process.cpuUsage().user < 4e5) hotLoop()
			console.log(process.pid)' >pid
		teardown
		fold
		assert_share folded 'hotLoop' 20
	done
}

@test "java's methods are named from the map that it writes with the options that the report advises" {
	need java javac
	javac -d . "$PROGRAMS/Hot.java"
	java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version 2>&1 | grep -q DumpPerfMapAtExit ||
		missing_tool "this java writes no map"
	cgrec -q --no-runtimes java Hot >pid
	local options
	read -ra options < <(cgreport --summary | grep -m 1 -oP 'no JIT map.* java \K.*')
	cgrec -q --no-runtimes java "${options[@]}" Hot >pid
	fold
	assert_share folded 'Hot\.' 20
}
