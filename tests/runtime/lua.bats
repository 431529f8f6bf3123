#!/usr/bin/env bats
# Lua's functions in cgrec's stacks. LUA_VERSIONS picks the interpreters.
load ../support/common
load stacks

read -ra VERSIONS <<<"${LUA_VERSIONS:-5.1 5.3 5.4}"
PROGRAMS=$SOURCE/tests/runtime/programs

setup() {
	common_setup
	need "${VERSIONS[@]/#/lua}" python3
	cp "$PROGRAMS"/*.lua .
}

teardown() { touch stop; }

# build_host VERSION static|shared [COMPILER-OPTION]...
build_host() {
	local library=-llua$1
	[[ -e /usr/include/lua$1/lua.h ]] || missing_tool "liblua$1's headers are not installed"
	[[ $2 == shared ]] || library=-l:liblua$1.a
	cc -O2 -w -I"/usr/include/lua$1" "${@:3}" "$PROGRAMS/lua_host.c" -o host "$library" -lm -pthread
}

# assert_true_stacks KINDS CHECKER-OPTION COMMAND...: for root, which holds enough threads to see them all.
assert_true_stacks() {
	rm -f truth
	"${@:3}" points.lua 4
	cgreport -q --format script --no-inline -o script
	run -0 python3 "$PROGRAMS/check_lua.py" "$2" <script
	assert_matches "$output" '^wrong: 0'
	assert_lacks "$output" 'kinds: 0'
	[[ $3 == as_user ]] || ((EUID != 0)) || assert_contains "$output" $'unseen:\nkinds: '"$1"
}

@test "stacks are those that Lua itself sees, while functions are collected" {
	for version in "${VERSIONS[@]}"; do
		assert_true_stacks 20 '' cgrec -q -- "lua$version"
	done
}

@test "so they are for an ordinary user" {
	need_root
	assert_true_stacks 20 '' as_user cgrec -q -- "lua${VERSIONS[-1]}"
}

@test "and in a stripped program that has Lua linked in" {
	for version in "${VERSIONS[0]}" "${VERSIONS[-1]}"; do
		build_host "$version" static -s
		assert_true_stacks 21 --without-c cgrec -q -- ./host
	done
}

@test "an ordinary user attaches to a running interpreter" {
	# shellcheck disable=SC2016 # for the inner shell
	as_user sh -c '"$1" sorter.lua 60 & until [ -e started ]; do sleep 0.05; done; exec cgrec -q -p $!' \
		- "lua${VERSIONS[0]}" 3>&- &
	wait_until has_samples_of 50 ';main chunk;main;table.sort;compare;weigh'
	touch stop
	wait $!
}

@test "the shared case has its shares" {
	need_shared
	local case=$SHARED/runtimes/lua least most pattern
	cp "$case/main.lua" .
	for version in "${VERSIONS[0]}" "${VERSIONS[-1]}"; do
		LUA=lua$version "$case/build.sh"
		cgrec -q -- ./run
		fold_held
		while IFS=$'\t' read -r least most pattern; do
			assert_share folded "$pattern" "$least" "$most"
		done <"$case/expect"
	done
}

@test "time goes to the line that runs, though Lua has not stored it" {
	for version in "${VERSIONS[@]}"; do
		cgrec -q -- "lua$version" sorter.lua 0.15
		run -0 cgreport --annotate weigh --format json
		assert_equal "$(jq '.rows | max_by(.self_period).line' <<<"$output")" 5
	done
}

@test "a chunk's name is recorded, but not the text that stands for one" {
	cat >chunks.lua <<-'END'
		local load, work = loadstring or load, "local t = os.clock() while os.clock() < t + 0.08 do end"
		load("local password = 'hunter2' " .. work)()
		load(work, "rules/door.lua")()
	END
	cgrec -q -- "lua${VERSIONS[-1]}" chunks.lua
	run -0 cgreport -q --format script
	assert_contains "$output" '([string])'
	assert_contains "$output" 'door.lua"])'
	assert_lacks "$output" hunter2
}

# assert_events C-FRAMES WORK: in each way that lua_host.c calls Lua, under its own function.
assert_events() {
	cgrec -q -- ./host events.lua 0.08
	fold_stacks
	sed -i '/;on_event/!d' folded
	assert_share folded ";on_event;$1;callback;$2(;|\$)" 85
}

@test "a host's functions stand between Lua's, in a thread, a coroutine and an unprotected call" {
	for link in "${VERSIONS[0]} shared" "${VERSIONS[-1]} static"; do
		# shellcheck disable=SC2086 # two arguments
		build_host $link
		assert_events 'host_call;host_dispatch' host_work
		for caller in call_unprotected call_as_coroutine call_on_thread; do
			assert_share folded ";$caller;on_event;" 5
		done
	done
}

@test "where they have no symbols, they have the names that Lua called them by" {
	build_host "${VERSIONS[-1]}" static -s -static 2>/dev/null
	assert_events 'call(;host[+]0x[0-9a-f]+)+' 'work;host[+]0x[0-9a-f]+'
}

@test "a wait has its Lua frames" {
	cgrec -q --off-cpu -- "lua${VERSIONS[-1]}" -e \
		'function nap() for _ = 1, 3 do os.execute("sleep 0.15") end end nap()'
	fold_stacks --event off-cpu --idle
	assert_share folded ';main chunk;nap;os.execute;' 20
}

@test "LuaJIT's traces reach their native callers, with spills and under a callback" {
	need luajit
	cat >traces.lua <<-'END'
		local names = {}
		for i = 1, 40 do names[i] = "x" .. i end
		local list = table.concat(names, ",")
		local spills = loadstring("local " .. list .. " = " .. ("0.5,"):rep(39) .. "0.5 for i = 1, 2e4 do "
			.. list:gsub("x%d+", "%0 = math.sin(%0)"):gsub(",", " ") .. " end return " .. list)
		while os.clock() < 0.15 do spills() end
		string.gsub("x", ".", function() while os.clock() < 0.3 do spills() end end)
	END
	cgrec -q -- luajit traces.lua
	fold_stacks
	sed -i '/;[[]JIT[]]/!d' folded
	assert_share folded ';lua_cpcall;.*;lua_pcall;[[]JIT[]]' 35 65
	assert_share folded ';lua_cpcall;.*;lua_pcall;.*;luajit[+][^;]*;[[]JIT[]]' 35 65
	assert_share folded '[[]cut[]]' 0 2
}

# assert_note TEXT COMMAND...
assert_note() {
	cgrec -q -- "${@:2}" sorter.lua 0.05
	run -0 cgreport --stdio -g none
	assert_contains "$output" "$1"
	assert_lacks "$output" compare
}

@test "an unknown version or a doubtful read gives native frames and the cause" {
	need lua5.1 lua5.3 lua5.4 luajit
	sed 's/Lua 5\.4/Lua 5.9/g' "$(command -v lua5.4)" >newer
	sed 's/Lua 5\.3\.[0-9]/Lua 5.1.5/g' "$(command -v lua5.3)" >mislabelled
	chmod +x newer mislabelled
	assert_note 'the functions of Lua 5.9 are not shown, since its version is not known' ./newer
	assert_note "its language's frames are missing" ./mislabelled
	assert_note 'the functions of LuaJIT are not shown' luajit
}
