#!/usr/bin/env bats
# Unpacked DWARF in the cache.
load image

# build_inlining PROGRAM NAME BUILD-ID: its time goes to an inlined NAME. Long names make the DWARF worth caching.
build_inlining() {
	{
		echo "static inline __attribute__((always_inline)) void $2(void)"
		echo '{ for (volatile int i = 0; i < 30000000; i++); }'
		echo "int main(void) { $2(); return 0; }"
		printf 'struct s%03000d { int i; };\n' {1..100}
	} >"$1.c"
	cc -O1 -g -gz -fno-eliminate-unused-debug-types -Wl,--build-id="0x$3" "$1.c" -o "$1"
}

setup() {
	common_setup
	export CGPROF_CACHE=$BATS_TEST_TMPDIR/cache
	build_inlining program first_name aaaaaaaa
	record ./program
	cgreport --format folded >first
	assert_contains "$(cat first)" 'main;first_name_[i]'
	entry=cache/builds/aaaaaaaa.dwarf
}

assert_same_report() {
	cgreport --format folded >again
	cmp first again
}

@test "a later report reads the cache's entry, and is the same as one with no cache" {
	made=$(stat -c '%i %z' "$entry")
	assert_same_report
	assert_equal "$(stat -c '%i %z' "$entry")" "$made"
	cgreport --cache clear
	CGPROF_CACHE_SIZE=0 assert_same_report
	(ulimit -f 100 && assert_same_report)
	assert_equal "$(ls cache/builds)" ""
}

@test "an entry that was changed, cut short or swapped is made again" {
	offset=$(grep -abo first_name "$entry" | cut -d: -f1)
	touch -r "$entry" when
	printf wrong | dd of="$entry" bs=1 seek="$offset" conv=notrunc status=none
	touch -r when "$entry"
	assert_same_report
	grep -q first_name "$entry"

	truncate -s 1000 "$entry"
	assert_same_report

	build_inlining other other_name bbbbbbbb
	record -o other.data ./other
	cgreport --format folded other.data | grep -q other_name
	mv cache/builds/bbbbbbbb.dwarf "$entry"
	mv cache/builds/bbbbbbbb.dwarf-stamps "$entry-stamps"
	assert_same_report
}

@test "an entry of an earlier file with the same build-ID is not used" {
	build_inlining program later_name aaaaaaaa
	record --no-buildid-cache ./program
	run -0 cgreport --format folded
	assert_contains "$output" 'main;later_name_[i]'
	assert_lacks "$output" first_name
}

@test "reports that fill the cache at once all give the right names" {
	cgreport --cache clear
	pids=()
	for i in 1 2 3 4; do
		cgreport --format folded >"report$i" &
		pids+=($!)
	done
	for i in 1 2 3 4; do
		wait "${pids[i - 1]}"
		cmp first "report$i"
	done
	assert_same_report
}

@test "unpacked DWARF takes at most half of the cache, so that it leaves room for binaries" {
	build_inlining other other_name bbbbbbbb
	record -o other.data ./other
	rm -f cache/builds/????????????????????????*
	touch -d '1 hour ago' cache/builds/aaaaaaaa.path
	CGPROF_CACHE_SIZE=$(($(stat -c %s "$entry") * 3)) cgreport --format folded other.data >/dev/null
	assert_equal "$(cd cache/builds && echo ????????.dwarf ????????.binary)" \
		"bbbbbbbb.dwarf aaaaaaaa.binary bbbbbbbb.binary"
}
