# Forms of perf.data that the perf and the processor at hand cannot make, from a single-stepped process.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	[[ $(uname -m) == x86_64 ]] || return 0
	cc -O2 -g -w "$SOURCE/tests/import/programs/stepped.c" -o stepped
	./stepped dump 0 | cgreport --symfs / --format folded - >truth
	# A chain is believed only through functions that keep a frame.
	mkdir framed
	cc -O0 -g -w "$SOURCE/tests/import/programs/stepped.c" -o framed/stepped
	framed/stepped dump 0 | cgreport --symfs / --format folded - >framed/truth
}

setup() {
	common_setup
	[[ $(uname -m) == x86_64 ]] || skip "the stepper is for x86-64"
	use_stepper .
}

use_stepper() {
	STEPPER=$BATS_FILE_TMPDIR/$1
	cp "$STEPPER/truth" .
}

stepped() { "$STEPPER/stepped" "$@"; }
folded() { stepped "$@" | cgreport --symfs / --format folded -; }

# The stacks from the workload's top, which is all that a chain made while stepping can hold.
from_work() { sed -E 's/^stepped;(.*;)?work([; ])/work\2/' | sort; }
leaves() { awk '{ sub(/.*;/, ""); sum[$1] += $2 } END { for (leaf in sum) print leaf, sum[leaf] }' | sort; }

# How many samples of a folded text have callers that the truth lacks, and how many have the right ones.
judge() {
	from_work | awk 'NR == FNR { possible[$1]; next } $1 in possible { right += $2; next }
		$1 !~ /^stepped;\[cut\];[a-z]*$/ { wrong += $2 } END { print wrong + 0, right + 0 }' <(from_work <truth) -
}

@test "precise samples with no skid are whole, once the first few have shown that" {
	assert_contains "$(<truth)" 'main;work;left;wide;jumps;spin '
	local form wrong right
	for form in precise-dump{,-unchained}; do
		read -r wrong right < <(folded "$form" 0 | judge)
		assert_equal "$form $wrong" "$form 0"
		assert_between "$right" $((400 - 32)) 400
	done
}

@test "a precise sample keeps its function, and gets true callers or none" {
	local form skid wrong right
	for form in precise-dump{,-early}{,-unchained} lbr precise-chain; do
		[[ $form != precise-chain ]] || use_stepper framed
		for skid in 2 7 19 50; do
			folded "$form" "$skid" >stacks
			assert_equal "$form $skid $(leaves <stacks)" "$form $skid $(leaves <truth)"
			read -r wrong right < <(judge <stacks)
			assert_equal "$form $skid $wrong" "$form $skid 0"
			((skid > 2)) || assert_between "$right" $((280 - 32)) 400
		done
	done
	use_stepper .
	assert_contains "$(stepped precise-dump 19 | cgreport --symfs / --stdio -)" 'without :p'
}

@test "LBR call stacks have every caller" {
	folded lbr 0 | from_work | diff <(from_work <truth) -
}

@test "simpleperf's records are no damage, and its chains point into the calls" {
	run -0 --separate-stderr folded simpleperf 0
	assert_equal "$stderr" ''
	assert_contains "$output" 'work;left;wide;tiny '
	assert_equal "$(leaves <<<"$output")" "$(leaves <truth)"
}

@test "the waits of --off-cpu are read from the payload, also after their task's exit" {
	use_stepper framed
	# Steps in a prologue or an epilogue are cut to their function, or show a gap.
	folded off-cpu 0 | cut -d' ' -f1 | sed 's/$/ /' | from_work | grep -vE '^stepped;.cut.;[a-z]* $|.gap.;' |
		diff <(cut -d' ' -f1 truth | sed 's/$/ /' | from_work) -
	stepped off-cpu 0 | cgreport --symfs / --format script - >text
	assert_matches "$(head -1 text)" '^stepped .* 0\.0+: +1000000 offcpu-time'
}

@test "a call through a pointer is believed only where a chain shows where the interrupt came" {
	cc -O2 -g -w -DTHROUGH_POINTER "$SOURCE/tests/import/programs/stepped.c" -o stepped
	./stepped precise-dump 0 | cgreport --symfs / --format folded - >stacks
	assert_contains "$(<stacks)" 'work;left;tiny '
	./stepped precise-dump-unchained 0 | cgreport --symfs / --format folded - >stacks
	assert_lacks "$(<stacks)" 'left;tiny '
	assert_contains "$(<stacks)" '[cut];tiny '
	assert_contains "$(<stacks)" 'wide;tiny '
}
