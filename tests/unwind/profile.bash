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
# Each of the others is marked as cut, and has no frame but those that end one of the right stacks.
assert_callers() {
	grep -E ";$1[; ]" folded >under || fail "no sample is in $1"
	assert_between "$(awk '{ n += $NF } END { print n }' under)" 20 1000000
	assert_share under "$2;$1(;|\$)" "${3:-99}"
	assert_equal "false callers: $(false_callers "$1" "$2" | cut -c1-400)" "false callers: "
}

false_callers() {
	LEAF=$1 CALLERS=$2 awk '
		{ sub(/ [0-9]+$/, ";") }
		$0 ~ ENVIRON["CALLERS"] ";" ENVIRON["LEAF"] ";" { right[$0]; next }
		{ others[$0] }
		END {
			for (stack in others) {
				inner = stack
				is_cut = sub(/^[^;]*;\[cut\]/, "", inner) && match(inner, ";" ENVIRON["LEAF"] ";")
				inner = substr(inner, 1, RSTART + RLENGTH - 1)
				is_true = 0
				split(inner, names, ";")
				for (whole in right) {
					# A recursion may have been sampled whole only at other depths.
					at = index(whole, ";" names[2] ";")
					joined = substr(whole, 1, at - 1) inner
					is_true = is_cut && (index(whole, inner) ||
						at && index(inner, ";main;") && joined ~ ENVIRON["CALLERS"] ";" ENVIRON["LEAF"] ";")
					if (is_true) break
				}
				if (!is_true) print stack
			}
		}' under
}

# stack_count whole|stitched|cut
stack_count() {
	cgreport --summary --format json | tr -d ' \n' |
		sed -E "s/.*\"stacks\":\{[^}]*\"$1\":([0-9]+).*/\1/"
}
