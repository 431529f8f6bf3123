#!/usr/bin/env bats
# A recording made by any release opens, whole, in this one.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

KEPT=$BATS_TEST_DIRNAME/recordings

@test "each kept recording holds the samples that it did, with no warning" {
	need jq
	local file samples
	while read -r file samples; do
		run -0 --separate-stderr cgreport --summary --format json "$KEPT/$file"
		assert_equal "$stderr" ''
		assert_equal "$(jq .samples <<<"$output")" "$samples"
	done <"$KEPT/samples.txt"
}

@test "a kept packed recording gives the same stacks" {
	local version
	for version in 1 2; do
		cgreport --format folded "$KEPT/v$version-packed.data" | diff - "$KEPT/v$version-packed.folded"
	done
}

@test "a kept fingerprint finds its file under another name, and no file with other code" {
	mkdir debug
	install -m 644 "$KEPT/v2-fingerprint.elf" debug/renamed
	assert_equal "$(cgreport --format folded --debug-dir debug "$KEPT/v2-fingerprint.data")" 'tiny;_start 57'
	# The count of the loop is the operand of the first instruction.
	printf '\1' | dd of=debug/renamed bs=1 seek=177 conv=notrunc status=none
	assert_lacks "$(cgreport --format folded --debug-dir debug "$KEPT/v2-fingerprint.data")" _start
}
