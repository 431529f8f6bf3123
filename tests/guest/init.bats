#!/usr/bin/env bats
# A board without systemd: the init script, and profiling the boot of busybox's init.
# guests: armhf
load guest

setup_file() {
	guest_prepare
	cp "$SOURCE"/packaging/init/* .
	guest_cc -O2 "$SOURCE/bench/workloads/qsort.c" -o qsort
	cat >first <<-'END'
		cp bin/cgrec /usr/local/bin
		echo "::sysinit:sh -c '$PWD/qsort 2; touch /run/booted'" >/etc/inittab
		cgrec_seconds=600 exec ./cgrec-boot
	END
	guest_boot --memory 64 --init 'sh first' <<-'END'
		until [ -e /run/booted ]; do sleep 0.2; done
		step init cat /proc/1/comm
		step ended cgrec --shutdown -o /usr/lib/cgprof/boot/cg.data
		cp /usr/lib/cgprof/boot/cg.data boot.data

		mkdir -p /var
		ln -sfn /run /var/run
		step before ./cgrec status
		step start ./cgrec start
		step again ./cgrec start
		./qsort 2
		step restart ./cgrec restart
		step status ./cgrec status
		step stop ./cgrec stop
		step after ./cgrec status
		cp /run/cgprof/cg.data.000 service.data
	END
}

@test "the boot is recorded, and goes on under the real init" {
	guest_result init
	assert_equal "$output" init
	guest_result ended
	guest_fold boot
	grep '^qsort;' boot.folded >qsort.folded
	assert_share qsort.folded ';main;run_sorts;' 70
}

@test "the init script starts, restarts and stops the recorder" {
	guest_result before 3
	for name in start again restart status stop; do guest_result $name; done
	guest_result after 3
	guest_fold service
	grep '^qsort;' service.folded >qsort.folded
	assert_share qsort.folded ';main;run_sorts;' 70
}
