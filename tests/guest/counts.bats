#!/usr/bin/env bats
# Probes and exact counts under a stock kernel. To probe by source line, set GUEST_DEBUG_ROOT as
# guest.bash says.
# guests: amd64 arm64 armhf
# short: amd64
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest
load ../count/count

setup_file() {
	guest_prepare
	guest_cc -O2 -g -pthread "$PROGRAMS/calls.c" -o plain
	guest_cc -O2 -pthread -finstrument-functions "$PROGRAMS/calls.c" -o instrumented
	guest_cc -O2 -pthread -pg "$PROGRAMS/calls.c" -o gprof
	guest_cc -O2 "$PROGRAMS/syscalls.c" -o syscalls
	[[ $ARCH == armhf ]] || guest_cc "$PROGRAMS/entries.S" -o entries
	[[ $ARCH != armhf ]] || guest_cc -O2 -marm -pthread "$PROGRAMS/calls.c" -o arm
	[[ $ARCH == armhf ]] || guest_cc -O2 -static -pthread "$PROGRAMS/calls.c" -o static
	[[ $ARCH == armhf ]] || guest_cc -O2 -static -pthread "$BATS_TEST_DIRNAME/programs/moves.c" -o moves
	[[ $ARCH == armhf ]] || ! command -v "$TRIPLET-g++" ||
		"$TRIPLET-g++" -O2 -fnon-call-exceptions "$PROGRAMS/faults.cpp" -o faults
	[[ -z $KERNEL_DEBUG ]] || cp -l "$KERNEL_DEBUG"/boot/vmlinux-* vmlinux ||
		cp "$KERNEL_DEBUG"/boot/vmlinux-* vmlinux
	guest_is_short || touch full
	guest_boot <<-'END'
		instances() { ls /sys/kernel/tracing/instances; }
		step kernel cgrec -o kernel.data --count-kernel-calls='*getpriority*' -- ./syscalls
		step typo cgrec -o typo.data --count-kernel-calls=schedul -- true
		step after_kernel instances
		step kprobe cgrec -o kprobe.data -a --probe "$(grep -o '[_a-z0-9]*sys_getpriority$' \
			/proc/kallsyms | grep -v 'ia32\|pfx\|addr\|do_' | head -1)" -- ./syscalls

		cgrec -q -o killed.data --count-kernel-calls='vfs_*' -a &
		until [ -e killed.data ]; do sleep 0.1; done
		step during instances
		kill -9 $!
		for _ in $(seq 100); do [ -n "$(instances)" ] || break; sleep 0.1; done
		step after_kill instances

		step probe cgrec -o probe.data --probe leaf -- ./plain fork 100

		[ -e full ] || exit
		step system cgrec -o system.data -a --count-kernel-calls='*getpriority*' -- ./syscalls
		if [ -e static ]; then
			step threads cgrec -o threads.data --probe leaf -- ./plain threads 100
			step exec cgrec -o exec.data --probe leaf -- ./plain exec 100
			step several cgrec -o several.data -F 99 --probe repeat@return \
				--probe repeat@leaf -- ./plain repeat 300
			for scene in threads exec crash; do
				step static-$scene cgrec -o static-$scene.data --count-calls=leaf \
					-- ./static $scene
			done

			step moves cgrec -o moves.data -m 8M --count-calls=leaf -- ./moves
			umount /sys/kernel/tracing
			step unmounted cgrec -o unmounted.data --count-calls=leaf -- ./static fork
			mount -t tracefs trace /sys/kernel/tracing

			mkfifo /tmp/in /tmp/out
			./plain wait 100 </tmp/in >/tmp/out &
			target=$!
			exec 5>/tmp/in 6</tmp/out
			read -r _ <&6
			code_sum() {
				start=$(awk '$2 == "r-xp" && /plain$/ { print $1; exit }' /proc/$target/maps)
				dd if=/proc/$target/mem bs=4096 skip=$((0x${start%-*} / 4096)) \
					count=$(((0x${start#*-} - 0x${start%-*}) / 4096)) | md5sum
			}
			attach() {
				cgrec -q -o $1 $2 -p $target 5>&- &
				until [ -e $1 ] || ! kill -0 $!; do sleep 0.1; done
			}
			step code_before code_sum
			attach attached.data --count-calls=leaf
			./plain repeat 100
			echo >&5 && read -r _ <&6
			kill $! && wait $!
			attach abandoned.data --probe=leaf
			step code_during code_sum
			kill -9 $! && wait $!
			step code_after code_sum
			exec 5>&- 6<&-
		fi
		[ ! -e faults ] || step faults cgrec -o faults.data --count-calls='[lc][oa][al]*' -- ./faults
		[ ! -e arm ] || step arm cgrec -o arm.data --count-calls=leaf -- ./arm fork
		[ ! -e entries ] || step entries cgrec -o entries.data --count-calls -- ./entries
		for program in plain instrumented gprof; do
			for scene in fib threads fork exec longjmp kill arguments; do
				step $program-$scene cgrec -o $program-$scene.data --count-calls -- \
					./$program $scene
			done
		done
		if [ -e vmlinux ]; then
			step lines cgprobe -k vmlinux --lines schedule
			step schedule cgrec -o schedule.data -k vmlinux --probe schedule@return -- \
				sh -c 'sleep 0.1; sleep 0.1'
		fi
		cpu=/sys/devices/system/cpu/cpu1/online
		echo 0 >$cpu
		step online cgrec -q -o online.data --count-kernel-calls='vfs_*' -- sh -c "echo 1 >$cpu"
		step everything cgrec -o everything.data --count-kernel-calls -- ./syscalls
		step left cat /sys/kernel/debug/kprobes/list /sys/kernel/tracing/enabled_functions \
			/sys/kernel/tracing/uprobe_events
	END
}

need_full() { ! guest_is_short || skip "not in the short set"; }

guest_edges() { edges --symfs "$(guest_sysroot)" --debug-dir "$GUEST" "$GUEST/$1.data"; }

need_uprobes() {
	need_full
	[[ $ARCH != armhf ]] || skip "the code is Thumb"
}

# guest_hits NAME SPEC REGEX
guest_hits() { hits "$2" "$3" --symfs "$(guest_sysroot)" --debug-dir "$GUEST" "$GUEST/$1.data"; }

assert_thousand_system_calls() {
	guest_result "$1"
	assert_contains "$stderr" ' 0 lost'
	assert_matches "$(guest_edges "$1")" $'sys_getpriority,1000(\n|$)'
}

@test "1,000 system calls show as 1,000 on their kernel edge" {
	assert_thousand_system_calls kernel
}

@test "and so they do for the whole system, and among all of the kernel's calls" {
	need_full
	assert_thousand_system_calls system
	assert_thousand_system_calls everything
}

@test "a CPU that comes online makes the counts lower bounds" {
	need_full
	guest_result online
	assert_contains "$stderr" 'CPU 1 came online'
	assert_contains "$(cgreport --butterfly "$GUEST/online.data")" 'lower bound'
}

@test "the ftrace instance goes, also after a mistake or kill -9" {
	guest_result typo 125
	assert_contains "$stderr" "did you mean 'schedule'"
	guest_result after_kernel
	assert_equal "$output" ''
	guest_result during
	assert_contains "$output" cgrec-
	guest_result after_kill
	assert_equal "$output" ''
}

@test "a kprobe takes a sample at each hit, with both stacks" {
	guest_result kprobe
	cgreport --symfs "$(guest_sysroot)" --debug-dir "$GUEST" --format folded "$GUEST/kprobe.data" >stacks
	assert_equal "$(awk '{ sum += $NF } END { print sum }' stacks)" 1000
	assert_share stacks 'main;ask_priority;.*sys_getpriority_\[k\]$' 100
}

@test "a uprobe does, unless the code is Thumb" {
	if [[ $ARCH == armhf ]]; then
		guest_result probe 125
		assert_contains "$stderr" 'is Thumb code'
		! guest_is_short || return 0
		guest_result arm
		assert_edge "$(guest_edges arm)" repeat leaf 3000
		return
	fi
	guest_result probe
	run -0 cgreport --symfs "$(guest_sysroot)" --debug-dir "$GUEST" --format folded "$GUEST/probe.data"
	assert_matches "$output" '^plain;_start;.*main;scene_fork;repeat;leaf 300$'
}

@test "uprobes follow threads and exec, and several work beside time sampling" {
	need_uprobes
	assert_equal "$(guest_hits threads leaf ';repeat;leaf ')" 400
	assert_equal "$(guest_hits exec leaf 'main;scene_(exec|repeat);repeat;leaf ')" 1100
	assert_equal "$(guest_hits several repeat@return 'scene_repeat;repeat ')" 1
	assert_equal "$(guest_hits several repeat@leaf 'scene_repeat;repeat ')" 300
}

@test "a static program is counted exactly through uprobes" {
	need_uprobes
	assert_edge "$(guest_edges static-threads)" repeat leaf 4000
	assert_edge "$(guest_edges static-exec)" repeat leaf 2000
	assert_scene crash "$(guest_edges static-crash)"
}

@test "no hit is doubled or dropped when a thread keeps changing CPU" {
	need_uprobes
	guest_result moves
	assert_equal "$(guest_edges moves)" main,leaf,20000
}

@test "uprobes need no mounted tracefs" {
	need_uprobes
	guest_result unmounted
	assert_lacks "$stderr" breakpoints
	assert_edge "$(guest_edges unmounted)" repeat leaf 3000
}

@test "a handler finds a fault in a moved instruction at its own place" {
	need_uprobes
	need "$TRIPLET-g++"
	guest_result faults
	assert_edge "$(guest_edges faults)" '.*' call_through 2
}

@test "of a running process, only its own calls count, and those of its later threads" {
	need_uprobes
	assert_equal "$(guest_edges attached)" repeat,leaf,400
}

@test "kill -9 leaves no breakpoint in the program" {
	need_uprobes
	[[ $(<"$GUEST/code_during.out") != "$(<"$GUEST/code_before.out")" ]]
	cmp "$GUEST/code_before.out" "$GUEST/code_after.out"
}

@test "calls are counted exactly in each way that the architecture has" {
	need_full
	local builds=(instrumented gprof) program scene
	[[ $ARCH == armhf ]] || builds+=(plain)
	for program in "${builds[@]}"; do
		for scene in fib:0 threads:0 fork:0 exec:0 longjmp:0 kill:137; do
			guest_result "$program-${scene%:*}" "${scene#*:}"
			assert_scene "${scene%:*}" "$(guest_edges "$program-${scene%:*}")"
		done
		guest_result "$program-arguments"
		assert_equal "$output" 45240.5
	done
}

@test "every kind of first instruction is moved, or left to a trap" {
	need_full
	[[ $ARCH != armhf ]] || skip "no trampolines on 32-bit ARM"
	guest_result entries 42
	run -0 guest_edges entries
	assert_edge "$output" main plain 4
	assert_equal "$(grep '^main,' <<<"$output" | grep -v ',2$')" main,plain,4
}

@test "a kernel function is listed and probed by its source" {
	need_full
	need_kernel_debug
	guest_result lines
	assert_contains "$output" 000
	guest_result schedule
	cgreport --symfs "$(guest_sysroot)" --format folded "$GUEST/schedule.data" >stacks
	assert_share stacks ';schedule_\[k\]$' 100
	assert_share stacks 'nanosleep.*;schedule_\[k\]$' 1
}

@test "nothing is left in the kernel" {
	need_full
	guest_result left
	assert_equal "$output" ''
}
