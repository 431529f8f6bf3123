#!/usr/bin/env bats
# Lua's and Python's functions on ARM, against each interpreter's own view of its stack.
# guests: arm64 armhf
load guest

GUEST_PACKAGES=(-p lua5.1 -p lua5.4 -p liblua5.1-0-dev -p liblua5.4-dev -p python3)
PROGRAMS=$SOURCE/tests/runtime/programs

setup_file() {
	local root library version
	guest_prepare
	root=$(guest_sysroot "${GUEST_PACKAGES[@]}")
	cp "$PROGRAMS"/{*.lua,points.py,sorter.py} .
	guest_cc "$SOURCE/tests/record/programs/as_nobody.c" -o bin/as_nobody
	for library in 5.1.so 5.4.a; do
		version=${library%.*}
		guest_cc -O2 -s -I"$root/usr/include/lua$version" -idirafter "$root/usr/include/$TRIPLET" \
			"$PROGRAMS/lua_host.c" "$root/usr/lib/$TRIPLET/liblua$library" -o "host$version" -lm -pthread
	done
	# The guest's packages are only unpacked, and compiling these there would take minutes.
	/usr/bin/python3 - "$root" <<-'END'
		import asyncio, ctypes, json, os, py_compile, sys
		for module in list(sys.modules.values()):
		    cached = getattr(module, "__cached__", None) or ""
		    if cached.startswith("/usr/lib/") and os.path.isfile(sys.argv[1] + module.__file__):
		        py_compile.compile(sys.argv[1] + module.__file__, "." + cached, module.__file__,
		                           invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
	END
	tar -cf compiled.tar usr
	guest_boot "${GUEST_PACKAGES[@]}" <<-'END'
		here=$PWD
		cp host5.? /usr/local/bin
		cp *.lua *.py /tmp
		tar -C / -xf compiled.tar
		cd /tmp
		# An emulated CPU is too slow to be held a thousand times a second.
		record() {
			name=$1 && shift && : >truth
			step $name cgrec -F 199 -o $name.data -- "$@"
			cp truth $name.truth && cp $name.data $name.truth $name.out $name.err $name.status $here
		}
		record sorter python3 sorter.py 2
		for lua in lua5.1 lua5.4 host5.1 host5.4; do record $lua $lua points.lua 3 2000 0.02; done
		record events host5.4 events.lua 3
		record line lua5.4 sorter.lua 6
		record python python3 points.py 3
		rm started
		sysctl -qw kernel.perf_event_paranoid=2
		step attached as_nobody env HOME=/tmp sh -c 'lua5.1 sorter.lua 600 & until [ -e started ]; do sleep 0.1; done
			cgrec -F 199 -o attached.data -p $! -- sleep 10; touch stop; wait'
		cp attached.* $here
	END
}

# An emulated hold takes milliseconds, so cgrec passes over many samples. Of the rest, hardly any may
# fail a check.
fold_held() {
	local doubted
	guest_fold "$1"
	sed -i '/;[[]cut[]];/d' "$1.folded"
	doubted=$(cgreport --summary "$GUEST/$1.data" | awk '/failed a check/ { n += $3 } END { print n + 0 }')
	assert_between "$doubted" 0 "$(awk '{ n += $NF } END { print 2 + n / 50 }' "$1.folded")"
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
	fold_held "$1"
}

@test "Lua's stacks are those that it sees itself" {
	for name in lua5.1 lua5.4; do
		assert_true_stacks $name 15 check_lua.py
	done
}

@test "so they are in a stripped program that has it in a library or linked in" {
	for name in host5.1 host5.4; do
		assert_true_stacks $name 15 check_lua.py --without-c
	done
}

@test "such a program's functions stand between Lua's" {
	guest_result events
	fold_held events
	sed -i '/;os.clock/d; /;on_event/!d' events.folded
	assert_share events.folded ';on_event;call(;host5.4[+]0x[0-9a-f]+)+;callback;work;host5.4[+]' 75
}

@test "time goes to the Lua line that runs" {
	guest_result line
	run -0 cgreport -q --format script "$GUEST/line.data"
	assert_equal "$(awk '$2 == "weigh" { print $1 }' <<<"$output" | sort | uniq -c | sort -rn | awk '{ print $2; exit }')" 5
}

@test "an ordinary user attaches to Lua" {
	guest_result attached
	fold_held attached
	sed -i '/;main chunk/!d' attached.folded
	assert_share attached.folded ';main chunk;main;table.sort;compare;weigh' 50
}

@test "Python's stacks are those that it sees itself" {
	assert_true_stacks python 10 check_points.py
}

@test "C code stands between its Python caller and its callback" {
	guest_result sorter
	fold_held sorter
	sed -i '/;Sorter.sort/!d' sorter.folded
	assert_share sorter.folded ';<module>;main;Sorter.sort;.*ffi.*qsort.*;compare(;|$)' 50
}
