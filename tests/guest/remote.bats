#!/usr/bin/env bats
# cgrec --remote to a guest that has busybox and dropbear and nothing of cgprof; and cgprof top -a.
# guests: armhf arm64
# shellcheck disable=SC2016 # the board's shell expands
load guest

find_port() {
	local pid
	for pid in $(pgrep -s "$BOOT"); do
		port=$(ss -Hltnp | grep -F "pid=$pid," | grep -oP '127\.0\.0\.1:\K\d+') && return
	done
}

setup_file() {
	need ssh ssh-keygen ss
	guest_prepare
	guest_cc -O2 -g "$SOURCE/bench/workloads/qsort.c" -o qsort
	guest_cc -O2 -Wl,--build-id=none "$SOURCE/bench/workloads/qsort.c" -o no-id
	ssh-keygen -q -t ed25519 -N '' -f key
	cat >script <<-'END'
		mkdir -p -m 700 /root/.ssh /etc/dropbear
		cp key.pub /root/.ssh/authorized_keys
		mv qsort no-id /root
		dropbearkey -t ed25519 -f /etc/dropbear/key | sed -n 's/^ssh-ed25519/board &/p' >known
		dropbear -s -r /etc/dropbear/key
		touch up
		until [ -e down ]; do sleep 1; done
	END
	setsid "$SOURCE/tests/guest/boot" -t 900 -m 256 -p dropbear-bin --ssh-port 0 "$ARCH" "$GUEST" 'sh script' 3>&- &
	export BOOT=$!
	until [[ -e up ]]; do kill -0 "$BOOT" && sleep 1; done
	find_port
	printf '%s\n' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/key" 'IdentitiesOnly yes' \
		'IdentityAgent none' "UserKnownHostsFile $PWD/known" 'HostKeyAlias board' 'BatchMode yes' >config
	export CGPROF_SSH="ssh -F $PWD/config" CGPROF_STATIC=$SOURCE
}

teardown_file() {
	touch "$GUEST/down"
	wait "$BOOT"
}

on_board() { ssh -n -F "$GUEST/config" root@board "$@"; }

is_clean() {
	local left
	left=$(on_board 'find /dev/shm /tmp /run /root -maxdepth 1 -name "cg*" -o -name .cache; pidof cgrec qsort; true')
	assert_equal "$left" ''
}

has_samples() { cgreport -q --format folded 2>/dev/null | grep -q ';compare'; }

@test "one command and a report give whole, named stacks" {
	cgrec --remote root@board -F 99 -- ./qsort 2
	cgreport --format folded --ignore 'not sampled' -o folded
	assert_share folded ';main;run_sorts;sort_once' 90
	assert_share folded ';__libc_start_main;' 90
	assert_contains "$(cgreport --cache list)" /libc.so.6
	is_clean
}

@test "a file with no build-ID is fetched, and the preloaded sampler is sent along" {
	cgrec --remote root@board --sampler preload -- ./no-id 1
	cgreport --format folded | grep -q ';main;run_sorts'
}

@test "folders in which nothing may run are passed over" {
	on_board mount -o remount,noexec /dev/shm
	run -3 --separate-stderr cgrec -q -F 9 --remote root@board -- sh -c 'readlink /proc/$CGREC_PID/exe; exit 3'
	on_board mount -o remount,exec /dev/shm
	assert_matches "$output" '^/tmp/cgrec-[^/]*/cgrec$'
}

@test "Ctrl-C ends the command, and the recording is complete" {
	setsid env --default-signal=INT cgrec --remote root@board -F 99 -- ./qsort 100000 3>&- &
	wait_until has_samples
	kill -INT -- -$!
	assert_ends_with 130 $!
	assert_lacks "$(cgreport --summary 2>&1)" 'cut short'
	is_clean
}

@test "a link that drops keeps what arrived, and the board is left clean" {
	cgrec --remote root@board -F 99 -- ./qsort 100000 3>&- &
	wait_until has_samples
	kill -KILL "$(pgrep -P $!)"
	assert_ends_with 125 $!
	has_samples
	wait_until is_clean
}

@test "top watches the whole board, and names its kernel's functions; stat counts there" {
	run -0 cgprof top --remote root@board -a -F 99 -d 60 --fade 1h -E 10000 -- \
		sh -c './qsort 1; dd if=/dev/zero of=/dev/null bs=1M count=200'
	assert_matches "${output##*# At }" 'qsort +qsort +\[\.\] compare'
	assert_matches "${output##*# At }" 'dd +\[kernel.kallsyms\] +\[k\] [a-z_]*(clear_user|read_zero|memset)'
	run -0 cgprof stat --remote root@board -e task-clock ./qsort 1
	assert_contains "$output" 'msec task-clock'
}

@test "on the board itself, top with no target watches the whole system" {
	run -0 on_board "./qsort 100000 & $GUEST/bin/cgprof top -N -F 99 -d 60 -E 1000 --duration 8; kill \$!"
	assert_matches "${output##*# At }" 'qsort +qsort +\[\.\] compare'
	assert_lacks "$output" swapper
}
