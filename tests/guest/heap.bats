#!/usr/bin/env bats
# --heap on a board with 64 MB, and without unwind tables.
# guests: armhf
# shellcheck disable=SC2154 # guest_result sets $stderr
load guest

GUEST_PACKAGES=(-p musl)

setup_file() {
	local specs
	guest_prepare
	specs=$("$SOURCE/scripts/musl-sysroot" "$ARCH" "$TRIPLET")/specs
	mkdir "$BATS_FILE_TMPDIR/debug"
	guest_cc -specs="$specs" -O2 -g -Wl,--build-id "$SOURCE/tests/guest/programs/leak.c" -o "$BATS_FILE_TMPDIR/debug/leak"
	"$TRIPLET-strip" "$BATS_FILE_TMPDIR/debug/leak" -o leak
	guest_cc -O1 -w -D_GNU_SOURCE -pthread "$SOURCE/tests/heap/programs/allocate.c" -o allocate -ldl -lm
	guest_boot --memory 64 "${GUEST_PACKAGES[@]}" <<-'END'
		step calls cgrec --heap=1 -o calls.data -- ./allocate relatives grow threads mappings family
		step leak cgrec --heap -o leak.data -- ./leak
		step log sh -c "dmesg | sed -n '/Out of memory/p'"
	END
}

# weight NAME REGEX
weight() { awk -v pattern="$2" '$0 ~ pattern { total += $NF } END { print total + 0 }' "$1.folded"; }

@test "glibc's calls are counted exactly" {
	guest_result calls
	assert_contains "$stderr" '100.0% whole stacks'
	guest_fold calls --event heap-live --no-inline
	assert_equal "$(weight calls ';main;relatives[; ]')" 1111121
	assert_equal "$(weight calls ';hand_over ')" 308
	assert_equal "$(weight calls ';remap ')" $((50 * 65536))
	assert_equal "$(weight calls ';in_child ')" 15000
}

@test "a leak that the kernel ends is traced to its function, in a stripped program on musl" {
	guest_result leak 137
	guest_result log
	assert_contains "$output" '(leak)'
	assert_lacks "$output" '(cgrec)'
	guest_fold leak --event heap-live --debug-dir "$BATS_FILE_TMPDIR/debug"
	assert_share leak.folded ';main;serve;remember$' 95
	assert_between "$(weight leak .)" 5000000 64000000
}
