# What the unwinder's tests share.
# shellcheck disable=SC2034 # the variables are for the tests
load ../support/common

PROGRAMS=$SOURCE/tests/unwind/programs
WHOLE='^[^;]*;[^[]'

need_x86_64() { [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"; }

# profile [CGREC_OPTION]... -- COMMAND...: leaves cg.data, and its stacks in the file "folded".
profile() {
	cgrec -q -F 1999 "$@" >/dev/null
	refold cg.data
}

# refold [CGREPORT_OPTION]...
refold() { cgreport --no-inline --format=folded "$@" >folded; }

# assert_callers LEAF CALLERS [LEAST]: of the many samples under LEAF, LEAST% have these callers.
assert_callers() {
	grep -E ";$1[; ]" folded >under || fail "no sample is in $1"
	assert_between "$(awk '{ n += $NF } END { print n }' under)" 20 1000000
	assert_share under "$2;$1(;|\$)" "${3:-99}"
}

# stack_count whole|stitched|cut
stack_count() {
	cgreport --summary --format json | tr -d ' \n' |
		sed -E "s/.*\"stacks\":\{[^}]*\"$1\":([0-9]+).*/\1/"
}
