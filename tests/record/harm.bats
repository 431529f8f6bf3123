#!/usr/bin/env bats
# No sampler may change what a program does. Each test demands the results of a plain run.
load record
load harm

MILLISECONDS=400

# has_sanitizer COMPILER: its runtime is a package of its own.
has_sanitizer() { "$1" -fsanitize=address -xc - -o empty <<<'int main(void) { return 0; }' && rm empty; }

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir built
	cd built || return
	build_harm cc ''
	local busy=(-O2 -pthread "$HARM/tools/busy.c" -o)
	# A kind whose tools are absent is left out, and its own test below says so.
	if has_sanitizer cc; then cc -fsanitize=address "${busy[@]}" busy-asan; fi
	if has_sanitizer clang; then clang -fsanitize=address "${busy[@]}" busy-asan-linked-in; fi
	if command -v musl-gcc; then musl-gcc "${busy[@]}" busy-musl; fi
	if [[ -e /lib/ld-linux.so.2 ]] && command -v i686-linux-gnu-gcc; then
		i686-linux-gnu-gcc "${busy[@]}" busy-32-bit
	fi
	if command -v go; then
		build_go busy-go
		build_go busy-go-dynamic -ldflags=-linkmode=external
	fi
}

setup() {
	common_setup
	cp -a "$BATS_FILE_TMPDIR"/built/* .
}

# assert_unharmed RUNNER DEPTH CGREC-OPTION...
assert_unharmed() {
	local plain=$BATS_FILE_TMPDIR/plain-$1 settings=(env -i PATH=/usr/bin:/usr/sbin:/bin:/sbin)
	[[ -e $plain ]] || "$1" "${settings[@]}" ./everything "$2" 0 | without_folder >"$plain"
	assert_trials_pass "$plain"
	"$1" cgrec -q -o "$1.data" "${@:3}" -- \
		"${settings[@]}" ./everything "$2" $MILLISECONDS | without_folder >recorded
	diff "$plain" recorded
	fold_samples --comms harm "$1.data"
	assert_between "$(folded_weight .)" 50 1e12
}

without_folder() { sed '/^PWD=/d'; }

without_notices() { sed '/^cgrec: /d'; }

# assert_all_unharmed DEPTH CGREC-OPTION...: as ourselves, and as an ordinary user if that is another.
assert_all_unharmed() {
	assert_unharmed env "$@"
	((EUID != 0)) || assert_unharmed as_user "$@"
}

@test "perf events change nothing" {
	assert_all_unharmed shallow --sampler perf
}

@test "nor under a deep stack, whose threads are held" {
	assert_all_unharmed deep --sampler perf
}

@test "nor with --off-cpu" {
	assert_all_unharmed shallow --sampler perf --off-cpu
}

@test "nor in Python, whose threads are held at every sample" {
	need /usr/bin/python3
	cp "$HARM/tools/busy.py" .
	/usr/bin/python3 busy.py >plain
	assert_contains "$(<plain)" "[('poll', {0}), ('sum', {15000}), ('write', {262144})] [] 7"
	for runner in env as_user; do
		$runner cgrec -q -o $runner.data -- /usr/bin/python3 busy.py | diff plain -
		fold_samples $runner.data
		assert_between "$(folded_weight ';work;compute;compute')" 1 1e12
	done
}

@test "nor in Node.js, whose memory is read as it runs" {
	need node
	cp "$HARM/tools/busy.cjs" .
	node busy.cjs >plain
	assert_equal "$(<plain)" '[["signal",[1]],["sum",[15000]],["wait",["timed-out"]],["write",[262144]]]'
	for runner in env as_user; do
		$runner cgrec -q -o $runner.data -- node busy.cjs | diff plain -
		fold_samples $runner.data
		assert_between "$(folded_weight ';work;compute(_\[i\])?;compute')" 1 1e12
	done
}

@test "nor in Java, whose memory is read" {
	need java javac
	javac -J-XX:TieredStopAtLevel=1 -d . "$SOURCE/tests/runtime/programs/Worker.java"
	run -7 java Worker 30
	local plain=$output
	assert_contains "$plain" 'woken early 0'
	run -7 as_user cgrec -q --off-cpu -o java.data -- java Worker 30
	assert_equal "$output" "$plain"
	fold_samples java.data
	assert_between "$(folded_weight ';Worker.main;Worker.compute')" 1 1e12
}

@test "nor in Lua" {
	need lua5.4
	cp "$HARM/tools/busy.lua" .
	lua5.4 busy.lua >plain
	assert_contains "$(<plain)" $'26214400\n15000\tnil\tnil'
	for runner in env as_user; do
		$runner cgrec -q -o $runner.data -- lua5.4 busy.lua | diff plain -
		fold_samples $runner.data
		assert_between "$(folded_weight ';main chunk;compute;compute')" 1 1e12
	done
}

@test "the preloaded library changes nothing" {
	assert_all_unharmed deep --sampler preload
}

@test "nor that with --off-cpu" {
	assert_all_unharmed shallow --sampler preload --off-cpu
}

@test "a sleep is resumed after each of thousands of stops" {
	cgrec -q --sampler preload -- ./harm shallow 2000 among_stops
}

@test "a program survives a seccomp filter that it installs without libc" {
	local flags
	for flags in -O{0,2,s}{,' -DBY_PRCTL'} '-O2 -fno-inline' '-O2 -DCOMPUTED'; do
		# shellcheck disable=SC2086 # several words
		cc $flags "$PROGRAMS/inline_filter.c" -o filtered
		run -3 cgrec --sampler preload -- sh -c './filtered; exit'
		assert_contains "$output" "filtered is not sampled, since it can filter its system calls"
	done
	cc -O2 -shared -fPIC "$PROGRAMS/inline_filter.c" -o filtered.so
	cc ./filtered.so -o filtered
	run -3 cgrec --sampler preload -- ./filtered
}

@test "so does one that loads such code later" {
	cc -O2 -shared -fPIC -DAT_LOAD "$PROGRAMS/inline_filter.c" -o filtered.so
	cc -xc - -o loads -ldl <<-'END'
		#include <dlfcn.h>
		int main(void) { return !dlopen("./filtered.so", RTLD_LAZY); }
	END
	run -3 cgrec --sampler preload -- ./loads
	assert_contains "$output" "loads is not sampled, since it can filter its system calls"
}

@test "so does one for musl, and one whose library lies in a package's own folder" {
	need musl-gcc
	cc -O2 -shared -fPIC -nostdlib -Dmain=filter "$PROGRAMS/inline_filter.c" -o filtered.so
	cat >loads.c <<-'END'
		#include <dlfcn.h>
		int main(int count, char **words)
		{
			return ((int (*)(void))dlsym(dlopen(words[count - 1], RTLD_LAZY), "filter"))();
		}
	END
	musl-gcc loads.c -o loads
	run -3 cgrec --sampler preload -- ./loads ./filtered.so
	assert_contains "$output" "loads is not sampled, since it can filter its system calls"
	cc loads.c -o loads -ldl
	cc -O2 -shared -fPIC -Dmain=filter "$PROGRAMS/inline_filter.c" -o filtered.so
	run -3 cgrec --sampler preload -- ./loads "/usr/lib/../..$PWD/filtered.so"
	assert_contains "$output" "loads is not sampled"
}

@test "dlopen still looks where its caller says, even if that names no version of it" {
	mkdir inner
	cc -shared -xc /dev/null -o inner/libfound.so
	cat >opener.c <<-'END'
		#include <dlfcn.h>
		int main(void) { return dlopen("libfound.so", RTLD_LAZY) ? 3 : 1; }
	END
	for libraries in -ldl -nostdlib; do
		# shellcheck disable=SC2016 # for the loader
		cc -shared -fPIC opener.c -Wl,--enable-new-dtags,-rpath,'$ORIGIN/inner' $libraries -o opener.so
		cc ./opener.so -Wl,--allow-shlib-undefined,--no-as-needed -ldl -o opens
		run -3 cgrec --sampler preload -- ./opens
	done
}

@test "a program that blocks signals and waits, both without libc, meets no sample" {
	cc -O2 -I"$PROGRAMS" -xc - -o blocks <<-'END'
		#include "inline_call.h"
		int main(void)
		{
			inline_call(SYS_rt_sigprocmask, 0, (long)&(long long){ -1 }, 0, 8, 0);
			for (long i = 0; i < 100000000; i++)
				__asm__ volatile("");
			return inline_call(SYS_ppoll, 0, 0, (long)(long[2]){ 0, 1000 }, (long)(int[2]){ 0 }, 8);
		}
	END
	run -0 cgrec --sampler preload -- ./blocks
	assert_contains "$output" "blocks is not sampled"
}

# assert_same_as_command PROGRAM...
assert_same_as_command() {
	local program expected
	for program; do
		[[ -x $program ]] || missing_tool "the tools that build $program are not installed"
		run -3 as_user env CGREC_PID=1 "./$program"
		expected=$output
		for sampler in perf preload; do
			run -3 as_user cgrec -q --off-cpu --sampler $sampler -- "./$program"
			assert_equal "$(without_notices <<<"$output")" "$expected"
		done
	done
}

@test "a static or set-user-ID command is unchanged" {
	assert_same_as_command busy-static busy-set-id
}

@test "so is a sanitized one" { assert_same_as_command busy-asan busy-asan-linked-in; }

@test "so is one in Go" { assert_same_as_command busy-go busy-go-dynamic; }

@test "so is one for musl" { assert_same_as_command busy-musl; }

@test "so is a 32-bit one" {
	[[ $(uname -m) == @(x86_64|i?86) ]] || skip "the program is for i386"
	assert_same_as_command busy-32-bit
}

# kill_during RUNNER SECONDS CGREC-OPTION...: prints all that the command did.
kill_during() {
	# The pipe stays open until the command and all its children have ended.
	# shellcheck disable=SC2016 # for the inner shell
	"$1" sh -c 'seconds=$1; shift; cgrec "$@" & sleep "$seconds"; kill -9 $! 2>/dev/null' - "$2" \
		-q -o "$1.data" "${@:3}" -- ./harm deep $MILLISECONDS 2>&1 | without_notices
}

@test "the program ends as usual, at whatever moment cgrec is killed" {
	./harm deep 0 >plain
	local runners=(env as_user) turn=$RANDOM seconds
	for options in '--sampler perf' '--sampler perf --off-cpu' '--sampler preload --off-cpu'; do
		for seconds in "0.0$((RANDOM % 3))$((RANDOM % 10))" "0.$((RANDOM % 6))$((RANDOM % 10))"; do
			echo "$options, after $seconds s"
			# shellcheck disable=SC2086 # several words
			kill_during "${runners[turn++ % 2]}" "$seconds" $options >recorded
			# If cgrec dies before the command's start, that never comes.
			[[ ! -s recorded ]] || diff plain recorded
		done
		turn=$((turn + 1))
	done
}
