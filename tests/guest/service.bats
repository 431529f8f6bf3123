#!/usr/bin/env bats
# The systemd unit, under a real systemd.
# guests: amd64
load guest

setup_file() {
	guest_prepare
	# As a native build installs it, with a cache.
	sed 's|@bindir@|/usr/local/bin|' "$SOURCE/packaging/systemd/cgrec.service.in" >cgrec.service
	guest_cc -O2 -g -pthread "$SOURCE/tests/record/programs/workload.c" -o workload
	# With no machine id, systemd would ask questions on the console.
	printf '%s\n' systemd-machine-id-setup 'exec /lib/systemd/systemd --unit=basic.target' >init
	guest_boot -p systemd --init 'sh init' <<-'END'
		data=/var/lib/cgprof
		await() { for try in $(seq 300); do "$@" && break; sleep 0.2; done; }
		property() { systemctl show --value -p $1 cgrec; }
		cp workload /usr/local/bin
		await test -S /run/systemd/private
		await systemctl -q is-active basic.target

		cp cgrec.service /etc/systemd/system
		mkdir -p /etc/systemd/system/cgrec.service.d
		printf '%s\n' '[Service]' RestartSec=1 >/etc/systemd/system/cgrec.service.d/soon.conf
		systemctl daemon-reload
		step verify systemd-analyze verify --man=no cgrec.service
		step enable systemctl enable --now cgrec
		await test -e $data/cg.data.000
		workload split 3000
		for i in $(seq 20); do /bin/true; done
		step stop systemctl stop cgrec
		step result property Result
		rm /usr/local/bin/workload workload
		step report env CGPROF_CACHE=/var/cache/cgprof cgreport --format folded $data/cg.data.000
		step modes stat -c %a $data $data/cg.data.000

		mkdir -p /etc/default
		echo 'CGREC_OPTIONS="-F 49 --rotate 1 --keep 2"' >/etc/default/cgrec
		systemctl start cgrec
		await test -e $data/cg.data.003
		step killed property MainPID
		kill -9 $(cat killed.out)
		await test -e $data/cg.data.007
		step restarts property NRestarts
		systemctl stop cgrec
		step kept ls -A $data
		step journal journalctl -o cat -u cgrec
	END
}

@test "systemd finds no fault in the unit" {
	guest_result verify
	# shellcheck disable=SC2154 # guest_result sets it
	assert_equal "$output$stderr" ''
}

@test "the service records the whole system, privately, and stops with its file finished" {
	guest_result enable
	guest_result result
	assert_equal "$output" success
	guest_result modes
	assert_equal "${output//$'\n'/ }" '700 600'
	guest_result report
	assert_equal "$stderr" ''
	grep '^workload;' <<<"$output" >workload.folded
	assert_share workload.folded ';_start;.*;main;run_split;' 90
	assert_between "$(awk '{ total += $NF } END { print total }' workload.folded)" 40 80
	assert_share "$GUEST/report.out" '_\[k\]$' 1
	guest_result journal
	assert_contains "$output" 'whole stacks'
}

@test "/etc/default/cgrec sets the options, and a killed recorder is started again" {
	guest_result restarts
	assert_equal "$output" 1
	guest_result kept
	assert_matches "${output//$'\n'/ }" '^cg.data.[0-9]+ cg.data.[0-9]+$'
}
