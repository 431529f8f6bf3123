#!/usr/bin/env bats
# Each way of making code, with and without unwind tables.
load profile

NO_TABLES=(-fno-asynchronous-unwind-tables -fno-unwind-tables)

# walks COMPILER FLAG...: the build's stacks are whole through a signal frame.
walks() {
	need "$1"
	"$@" -pthread "$PROGRAMS/kinds.c" -o kinds
	profile -- ./kinds interrupted
	assert_callers leaf "$WHOLE.*;main;interrupted;.*;handler;inner"
}

@test "static, with no .eh_frame_hdr" { walks cc -O2 -static; }
@test "gold, not position-independent" { need ld.gold && walks cc -Os -no-pie -fuse-ld=gold; }
@test "clang and lld" { need ld.lld && walks clang -O2 -fuse-ld=lld; }
@test "only .debug_frame" { walks cc -O2 -g "${NO_TABLES[@]}"; }
@test "no tables" { walks cc -O2 "${NO_TABLES[@]}"; }
@test "i386" { need_x86_64 && walks i686-linux-gnu-gcc -O2 -static; }
@test "i386 with no tables" { need_x86_64 && walks i686-linux-gnu-gcc -O2 -static "${NO_TABLES[@]}"; }

@test "only .sframe" {
	need_x86_64
	need objcopy
	cc -O2 -Wa,--gsframe "$PROGRAMS/opaque.c" -o opaque
	objcopy -R .eh_frame -R .eh_frame_hdr opaque
	profile -- ./opaque
	assert_callers leaf '_start;.*;main;opaque'
	objcopy -R .sframe opaque bare
	profile -- ./bare
	assert_share folded '\[cut\];opaque;leaf' 90
}

@test "hand-written code with no table, with a wrong one, and made at run time" {
	need_x86_64
	cc -O2 "$PROGRAMS/handwritten.c" -o handwritten
	profile -- ./handwritten bare
	assert_callers leaf '_start;.*;main;bare'
	profile -- ./handwritten mistaken
	assert_callers mistaken '_start;.*;main'
	profile -- ./handwritten jit
	assert_callers leaf '_start;.*;main;jit;[^;]+'
}

@test "a walk that lacked a table is finished in the report, unless --no-dumps" {
	need_x86_64
	need objcopy
	cc -O2 -g -Wl,--build-id "${NO_TABLES[@]}" "$PROGRAMS/handwritten.c" -o handwritten
	mkdir elsewhere
	objcopy --only-keep-debug handwritten elsewhere/handwritten.debug
	objcopy --strip-debug handwritten

	profile -- ./handwritten opaque
	assert_callers leaf '\[cut\];opaque'
	refold --debug-dir elsewhere
	assert_callers leaf '_start;.*;main;opaque'

	cgrec -q -F 1999 --no-dumps -- ./handwritten opaque
	refold --debug-dir elsewhere
	assert_callers leaf '\[cut\];opaque'
}

@test "stripped code that is built for size, has no tables and never returns" {
	need_x86_64
	cc -Os -s "${NO_TABLES[@]}" "$PROGRAMS/no_return.c" -o no_return
	profile -- ./no_return
	assert_share folded '__libc_start_main;[^;]+;[^;]+;[^;]+;[^;]+$' 70
	assert_share folded "$WHOLE" 90
}

@test "an operand that looks like a prologue is not taken for a function's start" {
	need_x86_64
	need objcopy
	cc -O2 "$PROGRAMS/handwritten.c" -o handwritten
	objcopy --strip-symbol decoy handwritten
	profile -- ./handwritten decoy
	assert_callers leaf '_start;.*;main;handwritten\+0x[0-9a-f]+'
}

# go_build NAME LINKER-FLAGS
go_build() {
	GOCACHE=$BATS_FILE_TMPDIR/go GOPATH=$BATS_FILE_TMPDIR/gopath go build -ldflags="$2" -o "$1" "$PROGRAMS/$1.go"
}

@test "Go, with and without its tables" {
	need go
	for flags in '' '-s -w'; do
		go_build spin "$flags"
		profile -- ./spin
		assert_callers main.leaf '^spin;runtime.goexit[^;]*;.*main.inner'
	done
}

@test "Go's system stack shows no stale caller, and its calls of the vDSO keep their own" {
	need_x86_64
	need go
	for flags in '' '-s -w'; do
		go_build garbage "$flags"
		profile -- ./garbage
		assert_callers runtime.gcDrain \
			'^garbage;(\[cut\]|runtime.goexit[^;]*(;[^;]+)+);runtime.systemstack[^;]*(;[^;]+)+'
		assert_share folded '^garbage;runtime.(systemstack|morestack|asmcgocall)' 0 0
		assert_callers runtime.park_m '^garbage;runtime.mcall'
		assert_callers time.now ';runtime.goexit[^;]*;runtime.main;main.main;time.Now(;time.runtimeNow)?' 98
		assert_share folded ';[^;[]+;runtime.(mcall|morestack)[.;]' 0 0
	done
}

MAIN_GOROUTINE='^[a-z]+;runtime.goexit[^;]*;runtime.main;main.main'
C_WORK='runtime.asmcgocall[^;]*;(_cgo[^;]*;)?c_work'

# On a crowded machine, only root holds nearly every thread.
assert_held_callers() { assert_callers "$1" "$2" $((EUID ? 0 : $3)); }

@test "Go's stacks go on through systemstack and calls of C, or are cut with a cause" {
	need_x86_64
	need go
	CC=cc CGO_ENABLED=1 go_build switches ''
	GODEBUG=asyncpreemptoff=1 profile --no-runtimes -- ./switches
	assert_callers runtime.callers.func1 \
		"$MAIN_GOROUTINE;main.callRuntime;(runtime.Callers;)?runtime.callers;runtime.systemstack[^;]*" 90
	assert_callers c_leaf "$MAIN_GOROUTINE;main.callC;main._Cfunc_c_work[^;]*;runtime.cgocall;$C_WORK"
	assert_callers c_takes_fp "^switches;\[cut\];$C_WORK"
	assert_contains "$(cgreport --stdio)" "Go switched stacks"
	GODEBUG=asyncpreemptoff=1 profile -- ./switches again
	assert_held_callers c_takes_fp "$MAIN_GOROUTINE;main.callC;main._Cfunc_c_work[^;]*;runtime.cgocall;$C_WORK" 30
}

@test "Go's callbacks reach their goroutine, and C that can move its stack takes no callers from it" {
	need_x86_64
	need go
	for flags in '' -w; do
		CC=cc CGO_ENABLED=1 go_build callback "$flags"
		GODEBUG=asyncpreemptoff=1 profile --no-runtimes -- ./callback
		assert_callers main.goLeaf "$MAIN_GOROUTINE;main._Cfunc_c_work[^;]*;runtime.cgocall;\
runtime.systemstack_switch[^;]*;runtime.cgocallback.*;main.Back"
		assert_callers c_leaf "^callback;\[cut\];$C_WORK"
	done
}

@test "a held thread leads C back to its own goroutine, though callbacks move the stacks" {
	need_x86_64
	need go
	CC=cc CGO_ENABLED=1 go_build movers -w
	GODEBUG=asyncpreemptoff=1 profile -- ./movers
	for side in left right; do
		assert_held_callers c_$side "^movers;runtime.goexit[^;]*;(main.main.[^;]*;)+main.$side;\
main._Cfunc_c_work[^;]*;runtime.cgocall;runtime.asmcgocall[^;]*" 80
	done
}

@test "Rust" {
	need rustc
	rustc -O "$PROGRAMS/spin.rs" -o spin
	profile -- ./spin
	assert_callers spin::leaf '_start;.*;spin::main;spin::inner'
}

@test "node" {
	need node
	need_x86_64
	profile -- node "$PROGRAMS/spin.js"
	assert_share folded "$WHOLE" 92
}

@test "Java, with no frame pointers" {
	need javac java
	need_x86_64
	javac -d . "$PROGRAMS/Spin.java"
	profile -- java Spin
	assert_share folded "$WHOLE" 90
}
