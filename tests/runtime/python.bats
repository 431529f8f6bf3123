#!/usr/bin/env bats
# Python's functions in cgrec's stacks. PYTHON picks the interpreter; see run-versions.
load ../support/common
load stacks

PYTHON=${PYTHON:-/usr/bin/python3}
PROGRAMS=$SOURCE/tests/runtime/programs

python_value() { "$PYTHON" -c "import sys, sysconfig; print($1)"; }

setup_file() {
	command -v "$PYTHON" >/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	export CGPROF_CACHE=$BATS_FILE_TMPDIR/cache MINOR SORT
	MINOR=$(python_value 'sys.version_info.minor')
	SORT=Sorter.sort
	install -m 600 "$PROGRAMS/sorter.py" .
	cgrec -q -o sorter.data -- "$PYTHON" sorter.py 0.6
}

setup() {
	common_setup
	need "$PYTHON"
	SORTER=$BATS_FILE_TMPDIR/sorter.data
}

teardown() { touch stop; }

# assert_true_stacks RUNNER
assert_true_stacks() {
	cp "$PROGRAMS/points.py" .
	"$1" cgrec -q -- "$PYTHON" points.py 12
	cgreport -q --format script --no-inline -o script
	run -0 "$PYTHON" "$PROGRAMS/check_points.py" <script
	assert_matches "$output" '^wrong: 0'
	assert_between "${output##*churned: }" 10 1e9
}

@test "stacks are those that Python itself sees, while code is freed and frames are relinked" {
	assert_true_stacks env
	((EUID == 0)) || return 0
	# Before 3.11, no call of the interpreter's loop stands for a generator that passes on a throw.
	if ((MINOR >= 11)); then
		assert_contains "$output" $'unseen:\nkinds: 15\n'
	else
		assert_contains "$output" $'unseen: throw\nkinds: 14\n'
	fi
	assert_between "${output##*churned: }" 150 1e9
}

@test "so they are for an ordinary user" {
	need_root
	assert_true_stacks as_user
	assert_lacks "$output" 'kinds: 0'
}

@test "an ordinary user attaches to a running interpreter" {
	cp "$PROGRAMS/sorter.py" .
	# shellcheck disable=SC2016 # for the inner shell
	as_user sh -c '"$1" sorter.py 60 & until [ -e started ]; do sleep 0.05; done; exec cgrec -q -p $!' \
		- "$PYTHON" 3>&- &
	wait_until has_samples_of 50 ";<module>;main;$SORT;.*;compare"
	touch stop
	wait $!
}

@test "the shared case has its shares" {
	need_shared
	local case=$SHARED/runtimes/python least most pattern
	cp "$case/main.py" .
	PYTHON=$PYTHON "$case/build.sh"
	cgrec -q -- ./run
	fold_held
	while IFS=$'\t' read -r least most pattern; do
		assert_share folded "$pattern" "$least" "$most"
	done <"$case/expect"
}

@test "C code stands between its caller and its callback, and the interpreter's own is hidden" {
	fold_held "$SORTER"
	assert_share folded ";<module>;main;$SORT;.*ffi_call.*;(__GI_)?_*qsort.*;compare\$" 50
	assert_share folded 'Py(Eval|Object_|Run).*;compare|compare;.*Py[A-Z]|;compare;.*qsort' 0 0
	fold_held "$SORTER" --runtime-frames
	assert_share folded 'EvalFrameDefault[^;]*;<module>;.*qsort.*EvalFrameDefault[^;]*;compare(;|$)' 50
}

@test "coroutines that pass on a cancellation stand below the C code that threw it" {
	((MINOR >= 11)) || skip "no call of the loop stands for them before 3.11"
	cgrec -q -- "$PYTHON" -c '
import asyncio, time
async def inner():
    try: await asyncio.sleep(60)
    finally:
        end = time.process_time() + 0.2
        while time.process_time() < end: sum(range(9999))
async def middle(): await inner()
async def outer(): await middle()
async def main():
    task = asyncio.create_task(outer())
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
asyncio.run(main())'
	fold_held --runtime-frames
	sed -i '/;middle;/!d' folded
	assert_share folded ';Handle._run;.*EvalFrameDefault[^;]*;outer;middle;inner(;|$)' 80
}

@test "a stack in a subinterpreter has its inner frames, and counts as cut" {
	cgrec -q -- "$PYTHON" -c '
import sys
interpreters = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
interpreters.run_string(interpreters.create(), """
import time
def inside(end):
    while time.process_time() < end: sum(range(9999))
inside(time.process_time() + 0.2)""")'
	assert_between "$(samples_of ';\[cut\];.*_PyEval_EvalFrameDefault.*;<module>;inside')" 5 1e9
	assert_share folded '^[^;]*;_start;.*;inside' 0 0
	run -0 cgreport --stdio -g none
	assert_contains "$output" 'as in a greenlet or a subinterpreter'
}

@test "functions have the names of the classes and functions that define them" {
	cgrec -q -- "$PYTHON" "$PROGRAMS/methods.py"
	fold_held
	local chain='Base.__init__;Derived.work;Base.work;Base.area;Base.make;[^;]*wrapper;Base.decorated'
	chain+=';Base.captures;Base.captures.<locals>.<lambda>;Base.__private;Base.static;Base.static.<locals>.nested'
	chain+='(;Base.static.<locals>.nested.<locals>.<listcomp>)?;Base.generator;Base.generator.<locals>.<genexpr>'
	sed -i '/;spin[; ]/!d' folded
	assert_share folded ";<module>;$chain;(Derived.)?copied;spin(;|\$)" 100
}

@test "a system call that fills a buffer on the stack keeps its Python callers" {
	need_root
	cat >look.py <<-END
	import os, time
	def look():
	    while time.process_time() < 0.6:
	        for _ in range(1000): os.stat("/usr/lib/../bin/../lib/../bin")
	look()
	END
	cgrec -q -- "$PYTHON" look.py
	cgreport -q --format folded | grep -E 'sys_new(fstatat|stat)|sys_statx' >folded
	assert_share folded ';look;' 75
}

@test "an empty or very long name keeps its frame and its callers" {
	cgrec -q -- "$PYTHON" -c '
import sys, time
def spin(end):
    while time.process_time() < end: sum(range(9999))
for name in "", "x" * 5000:
    names = dict.fromkeys(["co_name", "co_filename", "co_qualname"][:2 + (sys.version_info >= (3, 11))], name)
    spin.__code__ = spin.__code__.replace(**names)
    spin(time.process_time() + 0.15)'
	fold_held
	assert_share folded ';<module>;<unnamed>(;|$)' 15
	assert_share folded ';<module>;x+[.][.][.](;|$)' 15
}

@test "the trampolines of -X perf are hidden with the interpreter's own frames" {
	[[ $(python_value 'sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE")') == 1 ]] ||
		skip "this Python has no trampolines"
	cgrec -q -- "$PYTHON" -X perf -c '
import os, time
print(os.getpid())
def spin(end):
    while time.process_time() < end: sum(range(9999))
spin(0.3)' >pid
	rm "/tmp/perf-$(<pid).map"
	fold_held
	assert_share folded ';<module>;spin(;|$)' 50
	fold_held --runtime-frames
	assert_share folded ';py::spin:.*;spin(;|$)' 50
}

@test "the table gives the time to the function, with its source file as its library" {
	run -0 cgreport -q --stdio -g none --sort symbol,dso --symbols compare "$SORTER"
	assert_matches "$output" ' [1-9][0-9]*\.[0-9]+% +[1-9][0-9]*\.[0-9]+% .* compare +sorter\.py'
}

@test "--annotate and the page show the source, though only its owner may read it" {
	run -0 cgreport --stdio --annotate compare "$SORTER"
	assert_matches "$output" $'sorter.py:15  def compare[^\n]*\n +(9[0-9]|100)[.][^\n]*sorter.py:16 {6}for number'
	assert_lacks "$output" 'No '
	run -0 cgreport --annotate compare --format json "$SORTER"
	assert_equal "$(jq '.rows | max_by(.self_period).line' <<<"$output")" 16
	cgreport -q -o page.html "$SORTER"
	grep -q 'the hot line' page.html
}

@test "a packed recording, a comparison and each export have the functions" {
	cgreport -q --pack -o packed.data "$SORTER"
	for option in -q --runtime-frames; do
		diff <(cgreport -q --format folded $option "$SORTER") <(cgreport -q --format folded $option packed.data)
	done
	run -0 cgreport -q --stdio --diff "$SORTER" packed.data
	assert_contains "$output" compare
	for format in pprof firefox callgrind chrome script svg; do
		cgreport -q --format $format -o exported "$SORTER"
		zcat -f <exported | grep -qa compare || fail "$format lacks it"
	done
}

@test "functions of one name in files of one name stay apart" {
	mkdir a b
	echo $'import time\ndef work(end):\n while time.process_time() < end: sum(range(9999))' |
		tee a/same.py >b/same.py
	cgrec -q -- "$PYTHON" -c 'import a.same, b.same; a.same.work(0.15); b.same.work(0.3)'
	run -0 cgreport -q --stdio -g none --sort symbol,dso
	assert_equal "$(grep -cE ' work +same\.py' <<<"$output")" 2
}

@test "an embedded interpreter is read, and the program's own functions stay" {
	local folder include
	folder=$(python_value 'sysconfig.get_config_var("LIBDIR")')
	include=$(python_value 'sysconfig.get_path("include")')
	[[ -e $include/Python.h ]] || missing_tool "Python's headers are not installed"
	cc -O1 -I"$include" "$PROGRAMS/embed.c" -o host -L"$folder" -Wl,-rpath,"$folder" "-lpython3.$MINOR"
	PYTHONHOME=$(python_value sys.base_prefix) cgrec -q -- ./host
	fold_held
	assert_share folded ';main;<module>;script;host_work(;|$)' 50
}

@test "so is one that is linked into the program" {
	local archive
	archive=$(python_value 'sysconfig.get_config_var("LIBPL")')/libpython3.$MINOR.a
	[[ $PYTHON == /usr/bin/* ]] || skip "only the system's Python has a static library"
	[[ -e $archive ]] || missing_tool "$archive is not installed"
	cc -O1 -no-pie -rdynamic -I"$(python_value 'sysconfig.get_path("include")')" "$PROGRAMS/embed.c" \
		-o host "$archive" -lm -lz -lexpat
	cgrec -q -- ./host
	fold_held
	assert_share folded ';main;([^;]*;)*<module>;script;([^;]*;)*host_work(;|$)' 50
	assert_share folded 'PyEval.*;script' 0 0
}

@test "a sample whose thread was not held keeps its native frames, and is counted with its cause" {
	cgrec -q -- "$PYTHON" -c '
import os, signal, time
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: sum(range(9999))
def while_stopped(): spin(0.05)
spin(0.1)
os.kill(int(os.environ["CGREC_PID"]), signal.SIGSTOP)
while open("/proc/%s/stat" % os.environ["CGREC_PID"]).read().split()[2] != "T": time.sleep(0.01)
time.sleep(0.1)
while_stopped()
os.kill(int(os.environ["CGREC_PID"]), signal.SIGCONT)' 3>&- &
	wait -f $!
	assert_between "$(samples_of '\[cut\];_start;.*_PyEval_EvalFrameDefault')" 5 1e9
	assert_share folded while_stopped 0 0
	run -0 cgreport --stdio -g none
	assert_contains "$output" "its language's frames are missing, since the thread was not held"
}

# assert_waits RUNNER
assert_waits() {
	cp "$PROGRAMS/waiter.py" .
	"$1" cgrec -q --off-cpu -- "$PYTHON" waiter.py
	fold_stacks --event off-cpu --idle
	local gil=';\[waiting for the GIL\];[^;]*pthread_cond_' pattern
	for pattern in '^[^;]*;_start;.*;<module>;main;long_wait;.*(sleep|select)' \
		'[;.]run;on_lock;.*sem_' "[;.]run;contends$gil"; do
		grep -qE "$pattern" folded || fail "no wait matches $pattern"
	done
	assert_share folded ';(long_wait|short_wait|contends);.*(usleep|sem_)|;(on_lock|keeps_gil);.*select' 0 0
	assert_share folded 'GIL.*(sleep|select|sem_)' 0 0
}

@test "with --off-cpu, waits have Python's functions, and one for the GIL is named" {
	assert_waits env
	((EUID == 0)) || return 0
	grep -q ';main;short_wait;' folded
	# Only the kernel has the register that leads through libffi.
	grep -q ';<module>;main;keeps_gil;.*ffi_call.*;usleep' folded
}

@test "so they have for an ordinary user" {
	need_root
	assert_waits as_user
}

@test "with --off-cpu, CPU time still has Python's functions" {
	cgrec -q --off-cpu -- "$PYTHON" "$PROGRAMS/sorter.py" 0.4
	fold_held
	assert_share folded ';compare(;|$)' 40
}

@test "--no-runtimes gives native frames, and says nothing" {
	run -0 cgrec --no-runtimes -- "$PYTHON" "$PROGRAMS/sorter.py" 0.2
	assert_lacks "$output" Python
	fold_stacks
	assert_share folded 'qsort.*_PyEval_EvalFrameDefault' 30
	assert_share folded ';compare' 0 0
}

# assert_note TEXT CGREC-ARGUMENT...: the header has it, and the stacks have native frames alone.
assert_note() {
	cgrec -q "${@:2}"
	run -0 cgreport --stdio -g none
	assert_contains "$output" "$1"
	[[ $1 == *'failed a check' ]] || assert_contains "$output" "Python's functions were not read"
	assert_lacks "$(grep -E '^# names .* (lib)?python3' <<<"$output")" 'debug package'
	assert_between "$(samples_of _PyEval_EvalFrameDefault)" 1 1e9
	assert_share folded '<module>' 0 0
}

@test "the header says why a way of recording has no Python functions" {
	local start="the functions of Python 3.$MINOR are not shown, since"
	assert_note "$start threads are held only with perf events" --sampler preload -- \
		"$PYTHON" "$PROGRAMS/sorter.py" 0.2
	assert_note "$start that --call-graph holds no thread" --call-graph dwarf -- \
		"$PYTHON" "$PROGRAMS/sorter.py" 0.1
}

@test "the header tells of an interpreter that cannot be read, and of no other" {
	need perl
	# shellcheck disable=SC2016 # for Perl
	cgrec -q -- perl -e 'sub work { $x += $_ for 1..99999 } work() while (times)[0] < 0.1'
	run -0 cgreport --stdio -g none
	assert_matches "$output" "# names +[0-9]+ +([5-9][0-9]|100)[.][^#]* Perl's subroutines cannot be read; [^#]*NYTProf"
	run -0 cgreport --summary "$SORTER"
	assert_lacks "$output" 'were not read'
}

@test "with -a no thread is held, and the note says to attach" {
	"$PYTHON" -c 'import os, time
open("started", "w")
while not os.path.exists("stop"): time.sleep(0.02)' 3>&- &
	wait_until test -e started
	run -0 "$BUILD/tests/runtime/whole_system" $!
	assert_matches "$output" "^the functions of Python 3.$MINOR are not shown, [^"$'\n'"]* -p PID\$"
	touch stop
	wait $!
}

# assert_impostor TEXT COMPILER-OPTION...
assert_impostor() {
	cc -O0 -rdynamic "${@:2}" "$PROGRAMS/impostor.c" -o impostor
	assert_note "$1" -- ./impostor
}

@test "an unknown version or build, or a doubtful read, gives native frames and the cause" {
	assert_impostor 'Python 3.99 are not shown, since its version is not known' -DVERSION=0x036300f0
	assert_impostor 'it is an alpha or beta release' -DVERSION=0x030e00a1
	assert_impostor 'it is a debug build' -DVERSION=0x030b00f0 -DDEBUG
	assert_impostor 'it is a free-threaded build' -DVERSION=0x030d00f0 -DDESCRIPTION=VERSION,1
	assert_impostor 'description of its structures is not understood' -DVERSION=0x030d00f0
	assert_impostor 'since what was read failed a check' -DVERSION=0x030b00f0
}

# assert_layout COMPILER LAYOUT-ARGUMENT...: each field of the headers is where cgrec has it.
assert_layout() {
	"$1" -w -S -Iinclude "$PROGRAMS/python_layout.c" -o - |
		sed -n 's/^\s*@ \([a-z_]* [0-9]*\)$/\1/p' >expected
	assert_between "$(wc -l <expected)" 21 44
	"$BUILD/tests/runtime/layout" "${@:2}" >ours
	assert_equal "$(grep -vxFf ours expected)" ''
}

@test "layouts are those of Python's headers, for 64 and 32 bits" {
	local include
	include=$(python_value 'sysconfig.get_path("include")')
	[[ -e $include/Python.h ]] || missing_tool "Python's headers are not installed"
	cp -r "$include" include
	# Debian's pyconfig.h only includes that of each architecture.
	cp "$(cc -M -I"$include" "$include/pyconfig.h" | grep -o '[^ ]*/pyconfig.h' | tail -n 1)" include
	assert_layout cc "$PYTHON"
	((MINOR < 13)) || return 0
	need arm-linux-gnueabihf-gcc i686-linux-gnu-gcc
	sed -Ei 's/(define (SIZE|ALIGN)OF_(LONG|VOID_P|SIZE_T|UINTPTR_T|PTHREAD_T|TIME_T)) 8/\1 4/' \
		include/pyconfig.h
	assert_layout arm-linux-gnueabihf-gcc "$MINOR" 1
	assert_layout i686-linux-gnu-gcc "$MINOR" 2
}
