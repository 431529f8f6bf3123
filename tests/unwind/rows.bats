#!/usr/bin/env bats
# Our reader of .eh_frame, against libdw.
load ../support/common

# compare COMPILER LIBRARY
compare() {
	local rows read different
	read -r rows read different < <("$BUILD/tests/unwind/compare_rows" "$("$1" -print-file-name="$2")")
	assert_equal "$different" 0
	assert_between "$read" 5000 "$rows"
	assert_between "$((100 * read / rows))" 95 100
}

@test "every plain row of the C and C++ libraries is libdw's" {
	compare cc libc.so.6
	compare c++ libstdc++.so.6
}

@test "so is every one of arm64's" {
	need aarch64-linux-gnu-gcc
	compare aarch64-linux-gnu-gcc libc.so.6
}

@test "and of i386's" {
	need i686-linux-gnu-gcc
	compare i686-linux-gnu-gcc libc.so.6
}
