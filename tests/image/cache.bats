#!/usr/bin/env bats
# The build-ID cache.
load image

@test "the cache lists what was hit, and clears it" {
	run -0 cgreport --cache list
	assert_contains "$output" "holds 0 bytes"
	# With no start-up code, so that no sample can lie in it.
	echo 'void never_called(void) {}' | cc -shared -nostdlib -x c - -o idle.so
	build_chain program -Wl,--build-id=0x0123456789abcdef -Wl,--no-as-needed "$PWD/idle.so"
	record ./program
	run -0 cgreport --cache list
	assert_matches "$output" "0123456789abcdef .* $PWD/program"
	assert_lacks "$output" idle.so
	assert_equal "$(stat -c %a cache)" 700
	cgreport --cache clear
	assert_equal "$(ls cache/builds)" ""
}

@test "prune drops the builds that were not used for a month, and a report is a use" {
	build_chain used -Wl,--build-id=0xaaaaaaaa
	build_chain unused -Wl,--build-id=0xbbbbbbbb
	record -o unused.data ./unused
	record ./used
	rm used
	touch -d '40 days ago' cache/builds/*.path
	assert_named
	cgreport --cache prune
	run -0 cgreport --cache list
	assert_contains "$output" aaaaaaaa
	assert_lacks "$output" bbbbbbbb
}

@test "recording keeps the cache within its limit, dropping the oldest" {
	build_chain program -static
	CGPROF_CACHE_SIZE=$(($(stat -c %s program) * 5 / 2))
	export CGPROF_CACHE_SIZE
	for id in 1111 2222 3333; do
		build_chain program -static -Wl,--build-id="0x$id"
		record ./program
		touch -d "$((10000 - id)) seconds ago" "cache/builds/$id.path"
	done
	assert_between "$(cat cache/builds/*.binary | wc -c)" 1 "$CGPROF_CACHE_SIZE"
	assert_equal "$(cd cache/builds && echo *.binary)" "2222.binary 3333.binary"
}

@test "a limit of 0 keeps nothing, and a bad one is named" {
	build_chain program
	CGPROF_CACHE_SIZE=0 record ./program
	[[ ! -e cache/builds ]]
	CGPROF_CACHE_SIZE=lots run -1 cgreport --cache prune
	assert_contains "$output" CGPROF_CACHE_SIZE
}

@test "a cache that cannot be written does not harm the recording" {
	build_chain program
	touch cache
	record ./program
	assert_named
}

@test "root writes through no link that is planted in the cache or on the way to it" {
	need_root
	build_chain program -Wl,--build-id=0xabcd
	mkdir victim home
	echo precious >victim/file
	ln -s victim cache
	record ./program
	rm cache && mkdir cache && ln -s ../victim cache/builds && ln -sf ../victim/file cache/kallsyms-0
	record ./program
	run -1 cgreport --cache clear
	assert_contains "$output" "root follows no link"
	rm cache/builds && mkdir cache/builds
	for part in binary path; do ln -s ../../victim/file "cache/builds/abcd.$part"; done
	record ./program
	ln -s ../victim home/.cache && chown -h 65534 home home/.cache
	CGPROF_CACHE=$PWD/home/.cache/cgprof record ./program
	assert_equal "$(ls victim) $(<victim/file)" "file precious"
}

@test "under sudo the cache stays the user's" {
	need_root
	build_chain program
	as_user mkdir home
	CGPROF_CACHE=$PWD/home/cache SUDO_UID=65534 SUDO_GID=65534 record ./program
	rm program
	as_user env CGPROF_CACHE="$PWD/home/cache" cgreport --format=folded >folded
	assert_share folded "$CHAIN" 50
}
