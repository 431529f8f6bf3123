#!/usr/bin/env bats
# Names in the kernel, its modules and BPF programs, under KASLR.
# guests: amd64 arm64 armhf
load guest

setup_file() {
	guest_prepare
	guest_cc -O2 "$SOURCE/tests/image/programs/bpf.c" -o bpf
	guest_boot <<-'END'
		export CGPROF_CACHE=/root/cache
		echo 'for i in 1 2 3 4; do dd if=/dev/zero of=/dev/ram0 bs=64k count=200 conv=fsync; done' >write
		step late cgrec -F 499 -o late.data -- sh -c 'modprobe brd; sh write'
		step again cgrec -F 499 -o again.data -- sh write
		echo 1 | tee /proc/sys/net/core/bpf_jit_enable /proc/sys/net/core/bpf_jit_kallsyms
		step launched cgrec -F 499 -o launched.data -- ./bpf 200
		./bpf 1000000 >loaded &
		until [ -s loaded ]; do sleep 1; done
		step attached cgrec -F 499 -o attached.data -p $! --duration 2
		kill $!
		cp /proc/kallsyms kallsyms
		echo 2 >/proc/sys/kernel/kptr_restrict
		step hidden cgrec -F 499 -o hidden.data -- sh write
	END
}

@test "a module that is loaded during the run is named, then and from the cached symbols" {
	for name in late again; do
		guest_result "$name"
		cgreport --format=folded "$GUEST/$name.data" >folded
		assert_share folded ';submit_bio.*;brd_submit_bio_\[k\]' 1
		assert_share folded 'kallsyms\]\+0x' 0 2
		# The module's first code is freed once it has run, and must not get a neighbour's name.
		assert_share folded 'do_one_initcall_\[k\];brd_(exit|cleanup)' 0 0
		run -0 cgreport --stdio -g none -s dso "$GUEST/$name.data"
		assert_contains "$output" "[brd]"
	done
}

@test "a BPF program is named, whether it was loaded before the run or during it" {
	for name in launched attached; do
		guest_result "$name"
		cgreport --format=folded "$GUEST/$name.data" >folded
		assert_share folded 'bpf_prog_[0-9a-f]+_busy_filter' 10
	done
}

@test "hidden addresses give one note, and --kallsyms names them" {
	guest_result hidden
	run -0 cgreport --stdio -g none "$GUEST/hidden.data"
	assert_contains "$output" kptr_restrict
	assert_lacks "$output" vfs_write
	run -0 cgreport --stdio -g none --kallsyms "$GUEST/kallsyms" "$GUEST/hidden.data"
	assert_contains "$output" vfs_write
}

@test "a vmlinux of another build is refused by name" {
	guest_result again
	run -0 cgreport --stdio -g none -k "$GUEST/bpf" "$GUEST/again.data"
	assert_contains "$output" "bpf does not match the recorded kernel; give the file with build-ID"
	assert_contains "$output" vfs_write
}

@test "vmlinux and .ko files add lines and inlines" {
	need_kernel_debug
	run -0 cgreport --stdio -g none -s symbol,srcline -k "$KERNEL_DEBUG"/boot/vmlinux-* \
		--module-path "$KERNEL_DEBUG/lib/modules" "$GUEST/again.data"
	assert_matches "$output" 'vfs_write +[^ ]*read_write.c:[0-9]+'
	assert_matches "$output" 'brd_submit_bio +[^ ]*brd.c:[0-9]+'
	assert_contains "$output" 'call_write_iter (inlined)'
}
