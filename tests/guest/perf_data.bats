#!/usr/bin/env bats
# What a board's own perf records, read on the host.
# guests: armhf arm64
load guest

GUEST_PACKAGES=(-p linux-perf)

setup_file() {
	guest_prepare
	guest_cc -O2 "$SOURCE/bench/workloads/qsort.c" -o qsort
	guest_boot "${GUEST_PACKAGES[@]}" <<-'END'
		# perf would list the modules through 9p, which takes minutes.
		umount /lib/modules
		record() { perf record -q -N --no-bpf-event "$@"; }
		step dwarf record -e cpu-clock:u -F 99 --call-graph dwarf -o dwarf.data -- ./qsort 2
		step plain record -a -e sched:sched_switch,sched:sched_waking -o plain.data -- sleep 0.5
		step piped record -a -e sched:sched_switch -o - -- sleep 0.5
		step plain_text perf script -i plain.data -F event
		step piped_text perf script -i piped.out -F event
	END
}

@test "its dumps are walked through stock libraries" {
	guest_result dwarf
	guest_fold dwarf --debug-dir "$GUEST"
	assert_share dwarf.folded 'main;run_sorts;sort_once' 80
}

@test "its tracepoints are decoded, from a file and from a pipe" {
	need jq
	need_library TRACEEVENT
	local file
	for file in plain.data piped.out; do
		guest_result "${file%.*}_text"
		assert_equal "$(cgreport --summary --format json "$GUEST/$file" | jq .events.sched_switch)" \
			"$(grep -c sched_switch <<<"$output")"
		run -0 cgreport --analysis threads "$GUEST/$file"
		assert_contains "$output" sleep
	done
}
