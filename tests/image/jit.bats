#!/usr/bin/env bats
# Names of code that is made at run time.
load image

teardown() { [[ ! -s pid ]] || rm -f "/tmp/perf-$(<pid).map"; }

build_jit() {
	[[ $(uname -m) == x86_64 ]] || skip "the code is for x86-64"
	cc -O2 "$PROGRAMS/jit.c" -o jit
}

@test "the later line of a perf map holds, and the recording keeps it" {
	build_jit
	as_user cgrec -q ./jit map >pid
	rm "/tmp/perf-$(<pid).map"
	fold
	assert_share folded ';main;made at run time' 50
}

@test "a jitdump file names code, also where the walk is left to the report" {
	build_jit
	for mode in auto dwarf; do
		record --call-graph "$mode" ./jit dump
		rm jit-*.dump
		fold
		assert_share folded ';made at run time' 50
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
	need perf
	build_jit
	perf record -q -N -F 2000 ./jit map >pid || skip "perf cannot record"
	fold perf.data
	assert_share folded ';made at run time' 50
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

@test "java's methods are named from the map that it writes as it ends" {
	need java javac
	javac -d . "$PROGRAMS/Hot.java"
	java -XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version 2>&1 | grep -q DumpPerfMapAtExit ||
		skip "this java writes no map"
	cgrec -q java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Hot >pid
	fold
	assert_share folded 'Hot\.' 20
}
