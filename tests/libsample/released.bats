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
