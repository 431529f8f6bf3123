#!/usr/bin/env bats
# Lua's and Python's functions on ARM, against each interpreter's own view of its stack.
# guests: arm64 armhf
load guest

GUEST_PACKAGES=(-p lua5.1 -p lua5.4 -p liblua5.1-0-dev -p liblua5.4-dev -p python3)
PROGRAMS=$SOURCE/tests/runtime/programs

setup_file() {
	local root version
	guest_prepare
	root=$(guest_sysroot "${GUEST_PACKAGES[@]}")
	cp "$PROGRAMS"/{*.lua,points.py,sorter.py} .
	for version in 5.1 5.4; do
		guest_cc -O2 -s -I"$root/usr/include/lua$version" -idirafter "$root/usr/include/$TRIPLET" \
			"$PROGRAMS/lua_host.c" "$root/usr/lib/$TRIPLET/liblua$version.a" -o host$version -lm -pthread
	done
	guest_boot "${GUEST_PACKAGES[@]}" <<-'END'
		here=$PWD
		cp host5.? /usr/local/bin
		cp *.lua *.py /tmp
		cd /tmp
		# An emulated CPU is too slow to be held a thousand times a second.
		record() { name=$1 && shift && rm -f truth && step $name cgrec -F 199 -o $name.data -- "$@"; cp truth $name.truth; }
		for lua in lua5.1 lua5.4 host5.1 host5.4; do record $lua $lua points.lua 3 2000 0.02; done
		record python python3 points.py 4
		step events cgrec -F 199 -o events.data -- host5.4 events.lua 0.5
		step line cgrec -F 199 -o line.data -- lua5.4 sorter.lua 1
		step sorter cgrec -F 199 -o sorter.data -- python3 sorter.py 4
		rm started
		sysctl -qw kernel.perf_event_paranoid=2
		su nobody -c 'lua5.1 sorter.lua 600 & until [ -e started ]; do sleep 0.1; done
			cgrec -F 199 -o attached.data -p $! -- sleep 3; touch stop; wait'
		cp *.data *.truth *.out *.err *.status $here
	END
}

# assert_true_stacks NAME KINDS CHECKER...
assert_true_stacks() {
	guest_result "$1"
	cp "$GUEST/$1.truth" truth
	cgreport -q --symfs "$(guest_sysroot "${GUEST_PACKAGES[@]}")" --format script --no-inline -o script \
		"$GUEST/$1.data"
	run -0 python3 "$PROGRAMS/$3" "${@:4}" <script
	assert_matches "$output" '^wrong: 0'
	assert_between "$(sed -n 's/^kinds: //p' <<<"$output")" "$2" 21
	guest_fold "$1"
	echo "# $1: $(folded_share "$1.folded" '[[]cut[]]')% are cut" >&3
}

@test "Lua's stacks are those that it sees itself" {
	for name in lua5.1 lua5.4; do
		assert_true_stacks $name 20 check_lua.py
		assert_share $name.folded ';main chunk' 90
	done
}

@test "so they are in a stripped program that has it linked in" {
	for name in host5.1 host5.4; do
		assert_true_stacks $name 21 check_lua.py --without-c
		assert_share $name.folded ';main chunk' 90
	done
}

@test "such a program's functions stand between Lua's" {
	guest_result events
	guest_fold events
	assert_share events.folded ';on_event;call(;host5.4[+]0x[0-9a-f]+)+;callback;work;host5.4[+]' 75
}

@test "time goes to the Lua line that runs" {
	guest_result line
	run -0 cgreport -q --format script "$GUEST/line.data"
	assert_equal "$(awk '$2 == "weigh" { print $1 }' <<<"$output" | sort | uniq -c | sort -rn | awk '{ print $2; exit }')" 5
}

@test "an ordinary user attaches to Lua" {
	guest_fold attached
	assert_share attached.folded ';main chunk;main;table.sort;compare;weigh' 50
}

@test "Python's stacks are those that it sees itself" {
	assert_true_stacks python 10 check_points.py
	assert_share python.folded ';(<module>|Thread._bootstrap)' 80
}

@test "C code stands between its Python caller and its callback" {
	guest_result sorter
	guest_fold sorter
	assert_share sorter.folded ';<module>;main;Sorter.sort;.*ffi_call.*qsort.*;compare(;|$)' 30
}
