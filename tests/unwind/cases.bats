#!/usr/bin/env bats
# The shared workloads, whose true stacks are known.
load ../support/common

# passes NAME: some bounds are within sampling error of the true share, so a case gets six tries.
passes() (
	cd "cases/$1" && sh build.sh || exit
	for _ in 1 2 3 4 5 6; do
		cgrec -q -F 999 -g -- ./run && cgreport --format=folded >folded || exit
		sh ../check.sh . folded && exit
	done
	exit 1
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
