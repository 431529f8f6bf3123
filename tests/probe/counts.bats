#!/usr/bin/env bats
# The sites of a SPEC are hit, together, exactly as often as its source runs.
load ../support/common

KNOWN=$BATS_TEST_DIRNAME/programs/known.c

# The program's comments, as "SPEC<tab>COUNT".
expectations() {
	grep -n '/\* runs [0-9]' "$KNOWN" | sed -E 's/^([0-9]+):.*runs ([0-9]+).*/known.c:\1\t\2/'
	grep -oE '[^ ]+ hits [0-9]+' "$KNOWN" | sed 's/ hits /\t/'
}

# assert_counts COMPILER FLAG...
assert_counts() {
	[[ $(uname -m) == x86_64 ]] || skip "count_hits steps only x86-64 code"
	need "$1"
	"$@" -no-pie "$KNOWN" -o known
	local specs addresses
	expectations | sort >expected
	mapfile -t specs < <(cut -f1 expected)
	cgprobe -x known main "${specs[@]}" >sites
	mapfile -t addresses < <(cut -f2 sites)
	"$BUILD/tests/probe/count_hits" ./known "${addresses[@]}" >hits
	paste sites hits | awk -F '\t' 'NR > 1 { split($5, hit, " "); sum[$1] += hit[2] }
		END { for (spec in sum) print spec "\t" sum[spec] }' | sort >actual
	diff expected actual
}

@test "gcc -O0" { assert_counts gcc -O0 -g; }
@test "gcc -O2" { assert_counts gcc -O2 -g; }
@test "gcc -O3 with DWARF 4" { assert_counts gcc -O3 -gdwarf-4; }
@test "gcc -Os with split DWARF" { assert_counts gcc -Os -g -gsplit-dwarf; }
@test "gcc -O2 with LTO" { assert_counts gcc -O2 -g -flto; }
@test "g++ -O2" { assert_counts g++ -O2 -g -x c++; }
@test "clang -O0" { assert_counts clang -O0 -g; }
@test "clang -O2" { assert_counts clang -O2 -g; }
