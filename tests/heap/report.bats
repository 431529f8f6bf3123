#!/usr/bin/env bats
# The heap's events in cgreport.
load heap

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_allocate cc allocate
	"$BUILD/cgrec" -q -N --heap=1 -o known.data -- ./allocate known
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/allocate" .
	cp "$BATS_FILE_TMPDIR/known.data" cg.data
}

@test "the three events are exact, in bytes and in blocks" {
	assert_heap alloc ';small ' 640000 ';large ' 10000000 ';leak ' 2000000 ';peak ' 20000000 . 32640000
	assert_heap live ';leak ' 2000000 . 2000000
	assert_heap peak ';leak ' 2000000 ';peak ' 20000000 . 22000000
	assert_heap alloc-blocks ';small ' 20000 . 20301
	assert_heap peak-blocks . 201
}

@test "the header gives the error, and the share of resident memory" {
	run -0 cgreport --stdio --event heap-peak
	assert_contains "$output" '22000000 bytes (21.0 MB) in 201 blocks; exact'
	assert_matches "$output" "at its highest: 2[0-9.]+ MB; the heap's peak explains [789][0-9]% of it"
	assert_matches "$output" '19.1 MB +19.1 MB +1 +allocate +allocate +\[\.\] peak'
	cgrec -q --heap=4K -- ./allocate known
	assert_matches "$(cgreport --stdio --event heap-live)" 'sampling error [56]\.[0-9]% of the bytes'
}

@test "--time gives what was held at its end, and the peak within it" {
	local last
	last=$(cgreport --format script --event heap-alloc | grep -oE '[0-9]+\.[0-9]+:' | tail -1)
	last=$(awk -v time="${last%:}" 'BEGIN { printf "%.6f", time + 0.05 }')
	assert_heap "live --time ,$last" . 22000000
	assert_heap "live --time $last," . 2000000
	assert_heap "peak --time $last," . 22000000
	assert_heap "alloc --time $last," . 0
	assert_heap 'live --time 0%-100%' . 2000000
}

@test "packed and rotated files give the same, and recordings add up" {
	cgreport --pack -o packed.data
	assert_heap 'peak packed.data' . 22000000
	has_leak() { fold_stacks --event heap-live part.* 2>/dev/null && grep -q ';leak 2000000' folded; }
	has_more_parts() { (($(printf '%s\n' part.* | wc -l) > $1)); }
	cgrec -q --heap=1 --rotate 0.1 -o part -- ./allocate leak await large &
	wait_until has_leak
	local early=(part.*)
	wait_until has_more_parts ${#early[@]}
	touch go
	wait $!
	local all=(part.*)
	assert_heap "peak ${all[*]}" . 2100000
	assert_heap "peak ${all[*]} packed.data" . 24100000
	run -0 cgreport --stdio --event heap-peak "${all[@]:${#early[@]}}"
	assert_contains "$output" 'Blocks from before the first file are left out'
}

@test "a comparison and the gate see a new leak, and no change in the noise" {
	cgrec -q --heap=1 -o more.data -- ./allocate known leak
	run -0 cgreport --event heap-live --diff cg.data more.data --stdio
	assert_matches "$output" '2000000 +4000000.*more.*leak'
	run -0 cgreport --event heap-live --diff cg.data cg.data --fail-above 1
	run -3 cgreport --event heap-live --diff cg.data more.data --fail-above 10
	cgrec -q --heap=1 -o none.data -- ./allocate large
	run -0 cgreport --event heap-live --diff cg.data none.data --fail-above 1
	run -0 cgreport --event heap-live --diff none.data none.data --fail-above 1
	run -3 cgreport --event heap-live --diff none.data cg.data --fail-above 1
	cgrec -q --heap=4K -o sampled.data -- ./allocate known
	run -0 cgreport --event heap-peak --diff cg.data sampled.data --fail-above 5
	run -3 cgreport --event heap-live --diff sampled.data more.data --fail-above 10
}

@test "go tool pprof finds a heap's sample types" {
	need go
	total() { go tool pprof -top -unit B "$@" | sed -n 's/.* of \([0-9]*\)B\? total$/\1/p'; }
	cgreport --event heap-live --format pprof -o live.pb.gz
	assert_equal "$(total live.pb.gz)" 2000000
	assert_equal "$(total -alloc_space live.pb.gz)" 32640000
	assert_equal "$(total -inuse_objects live.pb.gz)" 200
	cgreport --event heap-peak --format pprof -o peak.pb.gz
	assert_equal "$(total -inuse_space peak.pb.gz)" 22000000
}

@test "the other views count bytes" {
	local format
	assert_contains "$(cgreport --event heap-peak --butterfly=peak --stdio)" 20000000
	for format in csv json callgrind; do
		assert_contains "$(cgreport --event heap-peak --format $format)" 20000000
	done
	assert_contains "$(cgreport --event heap-peak --format svg)" '19.1 MB'
}

@test "an empty heap and a missing one are explained" {
	cgrec -q --heap=1 -- ./allocate
	assert_contains "$(cgreport --stdio --event heap-live)" 'Held at the end: 0 bytes'
	echo 'main 1' >other.folded
	run -1 cgreport --event heap-live other.folded
	assert_contains "$output" "record with 'cgrec --heap'"
}

@test "a kept recording reads as it did" {
	cp "$SOURCE/tests/libsample/recordings/v2-heap.data" cg.data
	assert_heap alloc ';grow ' 300710 ';remap ' 3276800
	assert_heap live ';grow ' 700 ';map ' 393216
}
