#!/usr/bin/env bats
# Finding the files of the build that ran, and never those of another.
load image

@test "a rebuilt program keeps its names, and the new build lends none" {
	build_chain program
	record ./program
	build_chain program -DLEAF=new_leaf
	assert_named
	cgreport --cache clear
	assert_unnamed
	run -0 cgreport --stdio
	assert_contains "$output" "rebuilt since"
}

@test "a program that was stripped after the run keeps its names" {
	build_chain program
	record ./program
	strip program
	assert_named
}

# build_anonymous OUTPUT [FLAG]...: with no build-ID, and the fixed time of a reproducible build.
build_anonymous() {
	build_chain "$@" -Wl,--build-id=none
	touch -d @1000000000 "$1"
}

@test "with no build-ID, a build of the same size and time lends no names, even with the same code" {
	build_anonymous program
	local size flag
	size=$(stat -c %s program)
	record ./program
	build_anonymous program -DLEAF=lea2
	assert_named
	cgreport --cache clear
	for flag in -DLEAF=lea2 -DMILLISECONDS=61; do
		build_anonymous program "$flag"
		truncate -s "$size" program
		touch -d @1000000000 program
		assert_unnamed
	done
	assert_contains "$(cgreport --stdio)" "rebuilt since"
}

@test "with no build-ID, a copied root is known whatever its times are, also to stored dumps" {
	build_anonymous program
	mkdir -p "root$PWD"
	cp program "root$PWD"
	CGPROF_CACHE_SIZE=0 record --call-graph dwarf ./program
	rm program
	assert_unnamed
	assert_named --symfs root
	assert_share folded '\[cut\];program' 0 0
}

@test "with no build-ID, an unstripped twin gives names under any name, and another build none" {
	local linker
	for linker in bfd lld; do
		need "ld.$linker"
		mkdir -p "$linker/twin" "$linker/other"
		build_anonymous "$linker/twin/renamed" -fuse-ld="$linker"
		build_anonymous "$linker/other/program" -fuse-ld="$linker" -DMILLISECONDS=61
		strip "$linker/twin/renamed" -o program
		record ./program
		assert_unnamed --debug-dir "$linker/other"
		assert_unnamed --symfs "$linker/other"
		assert_named --debug-dir "$linker"
		mv "$linker/twin/renamed" "$linker/twin/program"
		assert_named --symfs "$linker/twin"
	done
	rm -r program cache
	assert_named --debug-dir lld
}

@test "two twins that differ only in names lend none, unless the recording tells them apart" {
	mkdir -p debug/right debug/wrong
	build_anonymous debug/right/program
	build_anonymous debug/wrong/program -DLEAF=new_leaf
	cp debug/right/program debug/right/copy
	strip debug/right/program -o program
	record ./program
	assert_named --debug-dir debug/right
	assert_unnamed --debug-dir debug 2>said
	assert_contains "$(<said)" 'neither is used'
	rm -r program cache
	assert_unnamed --debug-dir debug
	strip --strip-debug debug/right/program -o program
	record ./program
	assert_named --debug-dir debug
}

@test "the twin of a file with no section headers gives names too" {
	need_x86_64
	mkdir debug
	build_anonymous debug/program
	strip debug/program -o program
	# As sstrip does, clear e_shoff, and then e_shnum and e_shstrndx.
	head -c 8 /dev/zero | dd of=program bs=1 seek=40 conv=notrunc status=none
	head -c 4 /dev/zero | dd of=program bs=1 seek=60 conv=notrunc status=none
	record ./program
	assert_named --debug-dir debug
}

@test "each rotated file and a pack hold the fingerprints of their own images" {
	mkdir debug
	build_anonymous debug/program -DMILLISECONDS=400
	cp debug/program .
	CGPROF_CACHE_SIZE=0 record --rotate 0.1 ./program
	rm program
	local files=(cg.data.[0-9]*) file named=0
	for file in "${files[@]}"; do
		fold --debug-dir debug "$file"
		assert_lacks "$(<folded)" 'program+0x'
		! grep -q ';leaf' folded || named=$((named + 1))
	done
	assert_between "$named" 2 1000
	cgreport --pack -o packed.data --debug-dir debug "${files[@]}"
	assert_lacks "$(cgreport --annotate leaf --debug-dir debug packed.data)" 'No disassembly'
}

@test "two builds that ran from one path each keep their own names" {
	build_chain one -Wl,--build-id=0x1111
	build_chain two -DLEAF=other_leaf
	record timeout 60 sh -c 'cp one program && ./program &&
		until [ -f cache/builds/1111.binary ]; do sleep 0.2; done &&
		cp two program && ./program'
	rm one two program
	fold
	assert_share folded "$CHAIN" 10 80
	assert_share folded ';other_leaf' 10 80
}

@test "a program that deletes itself is named, with no privilege" {
	build_chain program
	as_user cgrec -q -F 2000 ./program ./program
	as_user cgreport --format=folded >folded
	assert_share folded "$CHAIN" 50
}

@test "a program in a memfd is named, with no privilege" {
	build_chain program -DMILLISECONDS=400
	cc -D_GNU_SOURCE "$PROGRAMS/from_memory.c" -o from_memory
	as_user cgrec -q ./from_memory program
	as_user cgreport --format=folded >folded
	assert_share folded "$CHAIN" 50
}

@test "a program and its debug file outlive their container" {
	need unshare chroot
	unshare -rmpf true || skip "namespaces are not allowed"
	build_chain program -static -DMILLISECONDS=400
	split_debug program program.debug
	objcopy --add-gnu-debuglink=program.debug program
	mkdir root
	record unshare -rmpf sh -c \
		'mount -t tmpfs none root && mv program* root && exec chroot root /program'
	assert_named
}

@test "--symfs and --debug-dir find a build under any name, past one that has its name" {
	build_chain program
	record ./program
	cgreport --cache clear
	mkdir -p "root$PWD" debug/deep
	mv program "root$PWD"
	assert_unnamed
	assert_named --symfs root
	mv "root$PWD/program" debug/deep/renamed
	build_chain debug/program -DLEAF=new_leaf
	assert_named --debug-dir debug
}

@test "a debug file is found in a build-ID folder" {
	build_chain program -Wl,--build-id=0x0123456789abcdef
	mkdir -p debug/.build-id/01
	split_debug program debug/.build-id/01/23456789abcdef.debug
	record ./program
	assert_unnamed
	assert_named --debug-dir debug
}

@test "a debug file alone is enough, whichever linker laid the program out" {
	for linker in bfd lld; do
		command -v "ld.$linker" || continue
		mkdir "$linker"
		build_chain program -fuse-ld="$linker" -Wl,--build-id
		split_debug program "$linker/names"
		record ./program
		rm -r program cache
		assert_named --debug-dir "$linker"
	done
}

@test "with no build-ID, a debug link counts only if its checksum is right" {
	build_chain program -Wl,--build-id=none
	mkdir .debug
	split_debug program .debug/program.debug
	objcopy --add-gnu-debuglink=.debug/program.debug program
	record ./program
	cgreport --cache clear
	assert_named
	build_chain other -Wl,--build-id=none -DLEAF=new_leaf
	split_debug other .debug/program.debug
	assert_unnamed
}

@test "MiniDebugInfo names the functions that .dynsym lacks" {
	need xz
	need_library LZMA
	build_chain program
	split_debug program mini
	strip --strip-debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz program
	record ./program
	fold
	assert_share folded ';main;outer;leaf' 50
}

@test "a FIFO, a device or a damaged file costs only its own names" {
	build_chain whole
	cp whole program
	record ./program
	cgreport --cache clear
	for replace in 'mkfifo program' 'ln -s /dev/zero program' 'head -c 1000 whole >program'; do
		rm program
		eval "$replace"
		assert_unnamed
		assert_share folded '__libc_start' 50
	done
}

@test "damaged DWARF leaves the symbols" {
	build_chain program
	head -c 500 /dev/zero | tr '\0' '\377' >junk
	objcopy --update-section .debug_info=junk program
	record ./program
	fold
	assert_share folded ';main;outer;leaf' 50
}

@test "perf's own cache names a perf.data file" {
	need_perf
	build_chain program
	HOME=$PWD perf record -q -F 2000 --call-graph dwarf ./program
	rm program
	HOME=$PWD assert_named perf.data
	HOME=/nonexistent assert_unnamed perf.data
}

@test "a missing part of the DWARF is named, and the rest is still used" {
	need dwz
	build_chain chain.o -c -gsplit-dwarf
	cc chain.o -o split
	rm chain.dwo && mkfifo chain.dwo
	build_chain shared && cp shared sibling && dwz -m common shared sibling && rm common
	record sh -c './split && ./shared'
	fold 2>warnings
	assert_share folded ';main;outer;(.*;)?leaf' 50
	assert_contains "$(<warnings)" "of split are missing: chain.dwo is missing"
	assert_contains "$(<warnings)" "of shared are missing: common, which dwz made, is missing"
}

@test "a FIFO where libdw looks for split DWARF is never opened" {
	mkdir built
	(cd built && build_chain chain.o -c -gsplit-dwarf && rm chain.dwo)
	cc built/chain.o -o program
	record ./program
	for name in chain.dwo program.dwp; do
		mkfifo $name
		timeout 60 cgreport --format folded >folded
		assert_share folded ';main;outer;leaf' 50
		rm $name
	done
}

@test "a .dwp package gives the inlines, or the libdw that would is named" {
	need dwp pkg-config
	build_chain chain.o -c -gsplit-dwarf -gdwarf-4
	cc chain.o -o program
	dwp -e program && rm chain.dwo
	record ./program
	if pkg-config --atleast-version 0.191 libdw; then
		assert_named
		return
	fi
	fold 2>warnings
	assert_share folded ';main;outer;leaf' 50
	assert_matches "$(<warnings)" 'cannot read the package /.*/program.dwp; use elfutils 0.191'
	for point in outer:1 chain.c:20; do
		run -1 cgprobe -x program $point
		assert_contains "$output" 'use elfutils 0.191'
	done
}

@test "a compression bomb in DWARF or MiniDebugInfo costs only its own names, in 256 MB" {
	need xz
	need_no_sanitizers
	build_chain whole
	head -c 40M /dev/zero >zeros
	objcopy --update-section .debug_line=zeros whole swollen
	objcopy --compress-debug-sections=zlib swollen program
	head -c 300M /dev/zero | xz -0 >bomb
	strip whole -o stripped
	objcopy --add-section .gnu_debugdata=bomb stripped mini
	record ./program
	(ulimit -v 262144 && fold 2>warnings)
	assert_share folded ';main;outer;(.*;)?leaf' 50
	assert_contains "$(<warnings)" 'of program are missing: .debug_line claims'
	rm -r cache program
	CGPROF_CACHE_SIZE=0 record ./mini
	(ulimit -v 262144 && assert_unnamed)
	assert_share folded '__libc_start' 50
}

@test "a brief program is never named from the file that was written over it" {
	build_chain one -DMILLISECONDS=40 -Wl,--build-id=none
	build_chain two -DLEAF=never_ran -Wl,--build-id=none
	# The recorder is stopped, so that it sees the mapping only after the file has changed.
	# shellcheck disable=SC2016 # for the inner shell
	record --call-graph none sh -c 'cp one program; kill -STOP $PPID; ./program; sleep 0.1; cp two program; kill -CONT $PPID'
	fold
	assert_contains "$(<folded)" 'program+0x'
	assert_lacks "$(<folded)" never_ran
}

@test "a pipe from perf is not named from a build that was copied over its file with an old time" {
	need_perf
	build_chain other -DLEAF=new_leaf
	build_chain program
	perf record -q -N -F 2000 -o - ./program >piped
	fold piped
	assert_share folded ';leaf' 50
	cp -p other program
	assert_unnamed piped
	# A true pipe has no times of its own.
	cgreport --format folded - < <(cat piped) >folded
	assert_share folded 'leaf' 0 0
	perf record -q -N -F 2000 -o - ./program | cgreport --format folded - >folded
	assert_share folded ';new_leaf' 50
}

@test "a pipe from perf, which has no build-IDs, is named only from the same inode" {
	need_perf
	build_chain program
	perf record -q -N -F 2000 --call-graph dwarf -o - ./program >piped
	assert_named piped
	lsattr -v program || skip "this file system has no inode generations"
	build_chain other -DLEAF=new_leaf
	local inode
	inode=$(stat -c %i program)
	rm program
	touch empty-{1..500}
	find . -inum "$inode" -exec mv {} program \;
	[[ -f program ]] || skip "the inode number was not given out again"
	cat other >program
	assert_unnamed piped
}
