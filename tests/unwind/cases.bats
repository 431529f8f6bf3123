#!/usr/bin/env bats
# The shared workloads, whose true stacks are known.
load ../support/common

# In the case "exceptions", catcher ends with a tail call. So about 3% of the samples are truly under
# main without it, which is just what the check allows. They are left out; cut stacks still count.
without_tail_call() { awk '!/;main[; ]/ || /catcher|thrower|__cxa_throw|_Unwind_Raise/'; }

# passes NAME
passes() (
	cd "cases/$1" && sh build.sh && cgrec -q -F 999 -g -- ./run || exit
	filter='cat'
	[[ $1 != exceptions ]] || filter=without_tail_call
	cgreport --format=folded | $filter >folded && sh ../check.sh . folded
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
