#!/usr/bin/env bats
# Downloads, from servers that the tests start on this machine.
load image

teardown() { [[ -z ${server:-} ]] || kill "$server"; }

# serve FOLDER [stall]: a debuginfod server is a web server with files at buildid/ID/debuginfo.
serve() {
	need python3
	need_library DEBUGINFOD
	python3 "$PROGRAMS/serve.py" "$@" >port 2>requests 3>&- &
	server=$!
	wait_until test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy=127.0.0.1
}

build_id() { readelf -n "$1" 2>/dev/null | sed -n 's/.*Build ID: //p'; }

# publish FILE KIND
publish() { install -D "$1" "served/buildid/$(build_id "$1")/$2"; }

@test "a debug file is downloaded, with the part that dwz moved out" {
	need dwz
	build_chain program
	build_chain sibling -DMILLISECONDS=1
	dwz -m shared program sibling
	split_debug program names
	publish names debuginfo
	publish shared debuginfo
	rm names shared
	record ./program
	serve served
	assert_named
	assert_unnamed --no-debuginfod
}

# with_debuginfod FOLDER BUILD-ID COMMAND...: in a network of its own, since it listens everywhere.
with_debuginfod() {
	export DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy=127.0.0.1
	DEBUGINFOD_URLS='' unshare -rn bash "$PROGRAMS/with_debuginfod.sh" "$@"
}

@test "elfutils' own server gives the names of a program that has gone" {
	need debuginfod debuginfod-find ip unshare
	need_library DEBUGINFOD
	unshare -rn true || skip "network namespaces are not allowed"
	mkdir served
	build_chain program
	split_debug program served/names
	CGPROF_CACHE_SIZE=0 record ./program
	mv program served
	assert_unnamed
	with_debuginfod served "$(build_id served/program)" cgreport --format=folded >folded
	assert_share folded "$CHAIN" 50
}

@test "only images that matter are asked for" {
	build_chain program -DMILLISECONDS=2500
	build_chain brief -DMILLISECONDS=4
	strip program brief
	record sh -c './program; ./brief'
	mkdir served
	serve served
	fold
	assert_contains "$(<requests)" "$(build_id program)"
	assert_lacks "$(<requests)" "$(build_id brief)"
}

@test "a file of another build from the server is not used" {
	build_chain program
	build_chain other -DLEAF=new_leaf
	install -D other "served/buildid/$(build_id program)/debuginfo"
	strip program
	record ./program
	serve served
	assert_unnamed
}

@test "a server that stalls costs one time-out and a warning" {
	build_chain program
	strip program
	record ./program
	serve . stall
	DEBUGINFOD_TIMEOUT=1 run -0 --separate-stderr cgreport --format folded
	# shellcheck disable=SC2154 # set by run
	assert_matches "$stderr" '^cgreport: debuginfod timed out on [^;]*; check [^;]*--no-debuginfod$'
	assert_contains "$output" "program+0x"
}
