#!/usr/bin/env bats
# The shared workloads, whose true stacks are known.
load ../support/common

# passes NAME
passes() (
	cd "cases/$1" && sh build.sh && cgrec -q -F 999 -g -- ./run || exit
	cgreport --format=folded >folded && sh ../check.sh . folded
)

@test "every shared case passes its own check" {
	need_shared
	cp -r "$SHARED/cases" .
	local about name failed=
	for about in cases/*/about; do
		name=$(basename "${about%/*}")
		[[ $name != lld ]] || command -v ld.lld >/dev/null || continue
		[[ $name != jit-map || $(uname -m) == x86_64 ]] || continue
		[[ $name != system-calls ]] || ((EUID == 0)) || continue
		passes "$name" >"$name.log" 2>&1 || {
			failed+=" $name"
			cat "$name.log"
		}
	done
	assert_equal "$failed" ""
}
