#!/usr/bin/env bats
# What the sampler without perf events sees. That it changes nothing is the matter of harm.bats.
# shellcheck disable=SC2016,SC2154 # inner shells expand these; bats sets $stderr
load record

build_preloaded() { "${1:-cc}" -g -O2 -D_GNU_SOURCE -pthread "$PROGRAMS/preloaded.c" -o preloaded -ldl; }

build_libraries() {
	for name in first second; do
		cc -O2 -shared -fPIC -DLIBRARY=in_$name "$PROGRAMS/late_library.c" -o $name.so
	done
}

@test "threads, forks and execs are followed, as an ordinary user and into dwarf mode" {
	as_user cgrec -q --sampler preload --call-graph dwarf -- sh -c './workload family 200; exit'
	fold_samples
	assert_share folded '^workload;.*;start_thread;thread_main;in_thread;burn' 30 65
	assert_share folded '^workload;.*;main;run_family;in_child;burn' 30 65
}

@test "ptrace is still accepted as its name" {
	run -0 cgrec --sampler ptrace -- true
	assert_contains "$output" "preloaded library"
}

@test "a child is sampled however it was started, even with an empty environment" {
	build_preloaded
	cgrec -q --sampler preload -- ./preloaded children
	fold_samples
	for way in fork vfork spawn system popen; do
		assert_share folded "^$way;_start;.*;main;.*run_child;burn" 5
	done
}

@test "threads that live less than a tick get their share" {
	build_preloaded
	cgrec -q --sampler preload -- ./preloaded threads
	fold_samples
	assert_share folded ';start_thread;brief;burn' 10 70
	assert_share folded ';start_thread;lasting;burn' 30 90
}

@test "the profile holds the time that the kernel measured, sampled or not" {
	local ms
	build_preloaded
	cc -O2 -static -pthread "$PROGRAMS/workload.c" -o static
	cgrec -q --sampler preload -F 100 -- \
		bash -c 'TIMEFORMAT="%3U %3S"; time { ./preloaded deep; ./static split 700; }' 2>used
	ms=$(awk '{ print int(($1 + $2) * 1000) }' used)
	fold_stacks
	assert_between $(($(folded_weight .) * 10)) $((ms * 97 / 100 - 10)) $((ms * 103 / 100 + 10))
	assert_between "$(folded_weight '^static;\[not sampled\]')" 62 76
}

@test "a stack of a megabyte is whole, with the caller of that instant" {
	build_preloaded
	cgrec -q --sampler preload -- ./preloaded deep
	fold_samples
	assert_share folded ';main;run_deep;often;(descend;)+burn' 60 88
	assert_share folded ';main;run_deep;seldom;(descend;)+burn' 12 40
	assert_equal "$(folded_weight '\[cut\].*descend')" 0
}

@test "a stack that is cut is not blamed on -g or frame pointers" {
	build_preloaded
	cgrec -q --sampler preload --call-graph dwarf,8192 -- ./preloaded deep
	run -0 cgreport --summary
	assert_contains "$output" "deeper than its dump; record with perf events"
}

@test "stacks are whole in a container that forbids process_vm_readv" {
	build_preloaded
	cc -DDENIED=SYS_process_vm_readv "$PROGRAMS/deny.c" -o container
	./container 1 cgrec -q --sampler preload -- sh -c './preloaded deep; ./preloaded threads'
	fold_samples
	assert_share folded ';main;run_deep;often;(descend;)+burn' 10
	assert_share folded ';start_thread;lasting;burn' 10
	assert_equal "$(folded_weight '\[cut\].*burn')" 0
}

@test "a new library is seen at once, though the memory map is slow to read" {
	build_libraries
	cc -O2 "$PROGRAMS/late_library.c" -o late -ldl
	as_user cgrec -q --sampler preload -- ./late
	fold_samples
	assert_share folded ';in_first;for_first;burn' 15
	assert_share folded ';in_second;for_second;burn' 15
	assert_equal "$(folded_weight ';in_first;for_second')" 0
	assert_equal "$(folded_weight '\[(cut|unknown)\].*;burn')" 0
}

@test "so is one that is loaded while the map is being read" {
	build_libraries
	cc -O2 "$PROGRAMS/late_library.c" -o late -ldl
	# shellcheck disable=SC2016 # the command's shell expands it
	as_user cgrec -q --sampler preload -- sh -c 'exec ./late "$CGREC_PID"'
	fold_samples
	assert_between "$(folded_weight ';in_first;for_first;burn')" 20 1e9
	assert_equal "$(folded_weight '\[(cut|unknown)\].*;burn')" 0
}

@test "libraries that take turns at one address keep their names, even while cgrec is stopped" {
	build_libraries
	build_preloaded
	for script in './preloaded swaps' 'kill -STOP $PPID; ./preloaded swaps; kill -CONT $PPID'; do
		cgrec -q --sampler preload -- sh -c "$script"
		fold_samples
		assert_share folded ';in_first;for_first;burn' 15
		assert_share folded ';in_second;for_second;burn' 15
		assert_equal "$(folded_weight 'in_first;for_second|in_second;for_first')" 0
		assert_equal "$(folded_weight '\[(cut|unknown)\].*;burn')" 0
	done
}

@test "samples that find the shared memory full are counted" {
	run -0 cgrec --sampler preload -m 64K -- \
		sh -c 'kill -STOP $PPID; ./workload split 400; kill -CONT $PPID'
	assert_between "$(summary lost)" 10 400
}

@test "a program that writes over the shared memory cannot break cgrec" {
	build_preloaded
	cgrec -q --sampler preload -m 256K -- ./preloaded scribbles
	run -0 cgreport --summary
	assert_lacks "$output" damaged
}

@test "a program built for musl is sampled too" {
	need musl-gcc
	build_preloaded musl-gcc
	cgrec -q --sampler preload -- ./preloaded threads
	fold_samples
	assert_share folded ';(brief|lasting);burn' 80
}

@test "calls are counted beside it" {
	cgrec -q --sampler preload --count-calls -F 999 -- ./workload split 200
	fold_samples --event cpu-clock
	assert_share folded ';main;run_split;' 90
	fold_stacks --event calls
	assert_between "$(folded_weight ';run_split [0-9]')" 1 1
}

@test "a program that cannot take the library runs all the same, and a note says why" {
	cc -O2 -static -pthread "$PROGRAMS/workload.c" -o static
	for command in './static split 10' 'env ./static split 10'; do
		# shellcheck disable=SC2086 # several words
		run -0 cgrec --sampler preload -- $command
		assert_contains "$output" "./static is not sampled, since it is static; link it"
	done
	cgrec -q --sampler preload -- ./static split 100
	run -0 cgreport --stdio
	assert_matches "$output" "Not sampled: [^#]*without perf events"
	assert_lacks "$output" "raise -F"
	run -0 cgrec --sampler preload -- sh -c 'ulimit -v 100000; ./workload split 10'
	assert_matches "$output" "workload is not sampled.*ulimit -v"
}

@test "so does a program that makes a KVM guest" {
	cc -O2 -D_GNU_SOURCE "$PROGRAMS/makes_guest.c" -o makes_guest
	for way in ioctl syscall; do
		run -0 cgrec --sampler preload -- ./makes_guest $way
		assert_contains "$output" "makes_guest is not sampled, since it runs a KVM guest"
	done
}

@test "so does a child that becomes another user" {
	need_root
	run -0 cgrec --sampler preload -- setpriv --reuid=65534 true
	assert_contains "$output" "is not sampled, since it runs as another user"
}

@test "a process that gives up its user keeps no access to the stacks of the others" {
	need_root
	build_preloaded
	run -0 cgrec --sampler preload -- ./preloaded users
	assert_contains "$output" "preloaded is not sampled, since it runs as another user"
}

@test "a child that is started without libc or an environment has its time as not sampled" {
	build_preloaded
	cgrec -q --sampler preload -F 100 -- ./preloaded escapes
	fold_stacks
	assert_between "$(folded_weight '^workload;\[not sampled\]')" 28 34
}

@test "all that it ran after cgrec's last look is its own too, though its parent has ended" {
	cc -O2 -static -pthread "$PROGRAMS/workload.c" -o static
	cat >parent <<-'END'
		./static until 5 &
		until [ "$(cut -d' ' -f14 /proc/$!/stat)" -ge 30 ]; do sleep 0.05; done
		kill -STOP "$CGREC_PID"
		until [ "$(cut -d' ' -f14 /proc/$!/stat)" -ge 60 ]; do sleep 0.05; done
		touch stop
		wait
	END
	cgrec -q --sampler preload -F 100 -- sh -c 'sh parent; kill -CONT "$CGREC_PID"'
	fold_stacks
	assert_between "$(folded_weight '^static;\[not sampled\]')" 58 1000
}

@test "without its library cgrec refuses before the command starts" {
	run -125 env CGPROF_SAMPLE_LIBRARY=gone.so cgrec --sampler preload -- touch ran
	assert_contains "$output" "cannot find gone.so"
	[[ ! -e ran ]]
}

@test "the waits of a static program, and of one that runs already, are seen" {
	cc -O2 -static -pthread "$PROGRAMS/workload.c" -o static
	cgrec -q --sampler preload --off-cpu -- sh -c './static waits 300; exit'
	fold_stacks --event off-cpu --comms static --ignore 'waiting for a CPU'
	assert_share folded ';main;run_waits;locker' 50 85
	./workload later 1 &
	wait_until test -e tid
	run -0 cgrec --sampler preload --off-cpu -p $! --duration 0.2
	assert_contains "$output" "start it under cgrec"
	touch go
	wait $!
	fold_stacks --event off-cpu --ignore 'waiting for a CPU'
	assert_share folded ';main;run_later' 25 75
}
