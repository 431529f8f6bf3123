#!/usr/bin/env bats
# One whole-system recording of a busy machine: known work among stock and short-lived programs.
# guests: amd64 arm64
load guest

GUEST_PACKAGES=(-p bash -p coreutils -p gzip -p mawk -p perl-base)

setup_file() {
	guest_prepare
	guest_cc -O2 -g -pthread "$SOURCE/tests/record/programs/workload.c" -o old
	cp old new
	guest_cc -O2 -g -pthread -static "$SOURCE/tests/record/programs/workload.c" -o boxed
	guest_cc -O2 -g -pthread "$SOURCE/tests/unwind/programs/kinds.c" -o kinds
	guest_boot "${GUEST_PACKAGES[@]}" <<-'END'
		cp old new /usr/local/bin
		mkdir -p /box /tmp/run
		cp boxed /box
		here=$PWD
		cd /tmp/run
		await() { until [ -e $1 ]; do sleep 0.1; done; }
		stock() {
			for i in $(seq 60); do /bin/true; busybox true; (:); done
			sh -c 'i=0; while [ $i -lt 10000 ]; do i=$((i + 1)); done'
			bash -c 'f() { (($1 < 2)) || { f $(($1 - 1)); f $(($1 - 2)); }; }; f 15'
			perl -e '$seen{$_ * 7 % 9973} .= "x" for 1 .. 100000; @keys = sort keys %seen'
			seq 50000 | mawk '{ print $1 * 7919 % 10007 }' | sort -n | gzip | busybox gunzip | sha256sum
			cat /usr/include/std*.h | busybox sed 's/int/long/' | wc
		}

		old later 2000 &
		known=$!
		await tid
		mkfifo over
		step all cgrec -a -F 199 -o all.data -- cat over &
		await all.data
		touch go
		(new split 2400; unshare -m -p -f chroot /box /boxed split 1600) &
		known="$known $!"
		stock >/dev/null
		wait $known
		sleep 1
		echo >over
		wait
		step children cgrec -a -F 199 -o children.data -- $here/kinds children
		echo 'for i in 1 2 3 4 5 6 7 8; do (:); done' >forks
		step shells cgrec -a -F 199 -o shells.data -- sh -c 'for i in $(seq 100); do sh forks; done'
		cp all.* children.* shells.* $here
	END
	guest_fold all --debug-dir "$GUEST"
	# Stacks with no user frame would pass for whole too easily.
	grep -vE '^([^;]*;)?[^;]*_\[k\][; ]' all.folded >user.folded
}

@test "time is split as it was made, among an old, a new and a contained process" {
	guest_result all
	grep ';burn' "$GUEST/user.folded" >known.folded
	assert_share known.folded '^old;' 45 55
	assert_share known.folded '^new;.*;main;run_split;' 25 35
	assert_share known.folded '^boxed;.*;main;run_split;' 15 25
	grep -v '^old;' known.folded >split.folded
	assert_share split.folded ';seventy;' 64 76
}

@test "99% of all user stacks are whole, in stock programs and in cgrec too" {
	local program
	for program in sh bash perl mawk sort gzip true cgrec; do
		assert_share "$GUEST/user.folded" "^$program;" 0.05
	done
	assert_share "$GUEST/user.folded" ';burn' 0 60
	echo "# $(folded_share "$GUEST/user.folded" '[[]cut[]]')% are cut" >&3
	assert_share "$GUEST/user.folded" '[[]cut[]]' 0 1
}

@test "a short child has its own callers, though a Cortex-A72 dumps only the pages that it used" {
	guest_result children
	guest_fold children --no-inline --focus '^leaf_'
	assert_share children.folded ';main;children;(left_parent;.*leaf_left|right_parent;.*leaf_right)' 85
	assert_share children.folded 'left_parent;.*leaf_right|right_parent;.*leaf_left' 0 0
}

# Each shell's stack lies differently across its pages.
@test "96% of stacks are whole in shells that do nothing but fork" {
	guest_result shells
	guest_fold shells --comms sh
	echo "# $(folded_share shells.folded '[[]cut[]]')% are cut in shells" >&3
	assert_share shells.folded '[[]cut[]]' 0 4
}

@test "an exec that is freeing the old program has no user stack to cut" {
	assert_share "$GUEST/all.folded" 'begin_new_exec_.*;exit_mmap_' 0.01
	assert_share "$GUEST/all.folded" '[[]cut[]].*begin_new_exec_.*;exit_mmap_' 0 0
}

@test "kernel threads and interrupts are named" {
	assert_share "$GUEST/all.folded" '^(kworker|rcu_|ksoftirqd)[^;]*;ret_from_fork_[[]k[]];kthread_' 0.05
	assert_share "$GUEST/all.folded" ';burn;.*(handle_softirqs|__do_softirq)_[[]k[]]' 0.01
}
