#!/usr/bin/env bats
# Java's methods in cgrec's stacks. JAVA picks the runtime; see run-versions.
load ../support/common

export JAVA=${JAVA:-java}
PROGRAMS=$SOURCE/tests/runtime/programs
MIX=';Worker\.main;Worker\.compute;Worker\$Mixer\.mix(;|$)'
NAP=';java\.lang\.Thread\.run;.*;Worker\.nap;java\.lang\.Thread\.sleep.*;JVM_Sleep'

setup_file() {
	command -v "$JAVA" javac >/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	export CGPROF_CACHE=$BATS_FILE_TMPDIR/cache
	javac -J-XX:TieredStopAtLevel=1 --release 11 -d classes "$PROGRAMS"/{Points,Worker}.java
	# With -Xbatch, what is compiled when does not depend on the machine's pace.
	cgrec -q -o worker.data -- "$JAVA" -Xbatch -XX:-TieredCompilation -XX:CompileThreshold=1000 \
		-XX:CompileCommand=quiet '-XX:CompileCommand=inline,*::mix' -cp classes Worker 100 || (($? == 7))
}

setup() {
	common_setup
	need "$JAVA" javac
	cp -r "$BATS_FILE_TMPDIR"/classes/* .
	WORKER=$BATS_FILE_TMPDIR/worker.data
}

teardown() { touch stop; }

fold_stacks() { cgreport -q --format folded "$@" | sed 's/_\[i\]//g' >folded; }

# The JVM's start and its other threads take a share that depends on the machine.
fold_work() {
	fold_stacks "$WORKER" "$@"
	sed -i '/;Worker\.main/!d' folded
}

# has_samples_of COUNT REGEX
has_samples_of() {
	fold_stacks 2>/dev/null
	PATTERN=$2 awk -v least="$1" '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { exit sum < least }' folded
}

# Sets POINTS to a command. Its arguments are options for the JVM.
choose_points() {
	POINTS=("$JAVA" "$@" -XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames -Xbatch
		-XX:CompileThresholdScaling=0.1 Points 10)
}

assert_no_wrong_stack() {
	assert_between "$(sed -n 's/^unloaded //p' points)" 9 1e9
	cgreport -q --format script -o script
	run -0 python3 "$PROGRAMS/check_java_points.py" points <script
	assert_matches "$output" '^wrong: 0'
}

@test "stacks are those that the JVM itself sees, while classes are compiled, deoptimised and unloaded" {
	need python3
	choose_points
	as_user cgrec -q -- "${POINTS[@]}" >points
	assert_no_wrong_stack
	assert_between "$(sed -n 's/^whole: //p' <<<"$output")" 20 1e9
	assert_contains "$(<script)" '(inlined)'
	fold_stacks
	assert_share folded '^C[12].CompilerThre;[^;]*;start_thread;.*;CompileBroker::invoke_compiler_on_method' 1
	assert_share folded '^(GC|VM).Thread[^;]*;[^;]*;start_thread;thread_native_entry' 0.1
}

@test "what was freed and used again before cgrec could read it gets no name" {
	need python3
	choose_points -XX:+UseSerialGC
	cgrec -q -F 250 -- "${POINTS[@]}" >points 3>&- &
	while kill -STOP $! 2>/dev/null; do
		sleep 0.25
		kill -CONT $!
		sleep 0.05
	done
	wait $!
	assert_no_wrong_stack
}

@test "the shared case has its shares" {
	need_shared
	local case=$SHARED/runtimes/java least most pattern
	cp "$case/Main.java" .
	"$case/build.sh"
	as_user cgrec -q -- ./run
	cgreport -q --format folded -o folded
	while IFS=$'\t' read -r least most pattern; do
		assert_share folded "$pattern" "$least" "$most"
	done <"$case/expect"
}

@test "an inlined method has its own file and line, and native code stands above and below" {
	cgreport -q --format folded "$WORKER" | grep ';Worker\.main' >folded
	assert_share folded ';Worker\.compute(_\[i\])?;Worker\$Mixer\.mix_\[i\](;|$)' 20
	fold_work
	assert_share folded ";JavaMain;.*$MIX" 30
	assert_share folded ';Worker\.pack;java\.util\.zip\.Deflater\.deflate;.*;deflate(;|$)' 0.5
	assert_share folded 'call_stub;Worker|Worker\.main.*\[JIT\]' 0 0
	run -0 cgreport -q --format script "$WORKER"
	assert_contains "$output" ' java.util.zip.Deflater.deflate (java/util/zip/Deflater.java)'
	run -0 cgreport -q --stdio --source-dir "$PROGRAMS" --annotate 'Worker$Mixer.mix' "$WORKER"
	assert_matches "$output" '(9[0-9]|100)\.[0-9]+% +Worker\.java:12 .*the hot line'
	fold_work --runtime-frames
	assert_share folded ';call_stub;Worker\.main;' 30
}

@test "an ordinary user attaches, and sees where threads run and wait" {
	# shellcheck disable=SC2016 # for the inner shell
	as_user sh -c '"$1" Worker 100000 & until [ -e started ]; do sleep 0.05; done
		exec cgrec -q --off-cpu -p $!' - "$JAVA" 3>&- &
	wait_until has_samples_of 1 "$NAP"
	wait_until has_samples_of 1 ';Worker\.main;Worker\.compute'
	touch stop
	wait $!
}

@test "a resumed virtual thread has its inner frames, and the cause for the rest" {
	[[ $("$JAVA" -version 2>&1) =~ version\ \"[2-9][0-9] ]] || skip "this java has no virtual threads"
	cat >Fibre.java <<-'END'
		public class Fibre {
		    static volatile int sink;
		    static void spin() { for (int i = 0; i < 1000000; i++) sink++; }
		    static void dive(int depth) {
		        if (depth > 0) dive(depth - 1);
		        else for (int i = 0; i < 30; i++) { Thread.yield(); spin(); }
		    }
		    public static void main(String[] arguments) throws Exception {
		        Thread.startVirtualThread(() -> dive(100)).join();
		    }
		}
	END
	cgrec -q -- "$JAVA" Fibre.java
	fold_stacks
	sed -i '/;Fibre\.spin/!d' folded
	assert_share folded ';\[cut\];\[virtual thread\];(Fibre\.dive;)+Fibre\.spin' 50
	run -0 cgreport --summary
	assert_contains "$output" 'or a virtual thread'
}

@test "with another call graph, a note says how to see Java's methods" {
	run -7 cgrec --call-graph fp -- "$JAVA" Worker 0
	assert_contains "$output" 'the functions of Java are not shown, since that --call-graph'
}
