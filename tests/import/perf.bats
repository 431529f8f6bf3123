# Fresh files from the perf at hand, against what it reports itself.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cc -O2 -g -fno-omit-frame-pointer "$SOURCE/bench/workloads/qsort.c" -o qsort
}

setup() {
	common_setup
	need_perf
	need jq
	export HOME=$PWD # for perf's build-ID cache
	cp "$BATS_FILE_TMPDIR/qsort" .
}

record() { perf record -q --no-bpf-event -e cpu-clock:u -F 999 "$@"; }

# need_perf_option COMMAND OPTION
need_perf_option() { [[ $(perf "$1" -h 2>&1) == *"$2"* ]] || missing_tool "this perf $1 has no $2"; }

# assert_all_under FUNCTION CALLERS: it has samples in `stacks`, and each of them has these callers.
assert_all_under() {
	grep ";$1 " stacks >ending
	assert_equal "$(grep -v -- "$2" ending)" ''
}

samples() { cgreport --summary --format json "$@" | jq .samples; }

# flat_table PROGRAM...: samples by command and library, and by function within our program.
# Elsewhere perf picks other names among aliases.
flat_table() {
	"$@" --stdio --no-children -g none -n -s comm,dso,sym -t , --no-inline --percent-limit 0 |
		awk -F ' *, *' '/^#|^$/ { next } $4 != "qsort" || /plt|0x/ { $5 = "" }
			{ sum[$3 " " $4 " " $5] += $2 } END { for (row in sum) print row, sum[row] }' |
		sed 's/  */ /g' | sort
}

assert_same_as_perf() {
	flat_table perf report -i "$1" >theirs
	flat_table cgreport "$1" | diff theirs -
	assert_contains "$(<theirs)" compare
}

@test "the flat table equals perf's, and perf's dumps are walked" {
	record --call-graph dwarf -- sh -c './qsort 4; ./qsort 4' >/dev/null
	assert_same_as_perf perf.data
	cgreport --format folded --comms qsort perf.data >stacks
	assert_share stacks 'main;run_sorts;sort_once' 93
	assert_all_under compare ';main;run_sorts;sort_once;'
}

@test "so it does with every further field, in a pipe, and gzipped" {
	record -g -d -W --sample-cpu --intr-regs --user-regs --switch-events -k monotonic \
		-- ./qsort 4 >/dev/null
	assert_same_as_perf perf.data
	assert_equal "$(gzip <perf.data | samples -)" "$(samples perf.data)"
	record -o - -- sh -c './qsort 4 >/dev/null' | tee piped | samples - >count
	assert_same_as_perf piped
	assert_equal "$(<count)" "$(samples piped)"
}

@test "so it does with zstd, and for a folder of threads" {
	need_library ZSTD
	[[ $(perf version --build-options) == *'zstd: [ on'* ]] || missing_tool "this perf has no zstd"
	need_perf_option record --threads
	record -z --call-graph dwarf -- ./qsort 4 >/dev/null
	assert_same_as_perf perf.data
	record --threads -g -o folder -- ./qsort 4 >/dev/null
	assert_same_as_perf folder
}

@test "a rebuilt program keeps its names through perf's build-ID cache" {
	record -- ./qsort 4 >/dev/null
	cc -O1 "$SOURCE/bench/workloads/qsort.c" -Dcompare=other -o new
	mv new qsort
	run -0 cgreport --stdio perf.data
	assert_contains "$output" compare
	assert_lacks "$output" '] other'
}

@test "with no build-ID, a program that was overwritten in place lends no names" {
	record -o - -- sh -c './qsort 2 >/dev/null' >piped
	assert_contains "$(cgreport --format folded piped)" ';compare '
	cc -O1 "$SOURCE/bench/workloads/qsort.c" -Dcompare=other -o new
	cp new qsort
	run -0 cgreport --format folded --dsos qsort piped
	assert_contains "$output" 'qsort+0x'
	assert_equal "$(grep -c 'other\|sort_once\|run_sorts\|main' <<<"$output")" 0
}

@test "stacks pass through the code that perf inject --jit has put into files" {
	[[ $(uname -m) == x86_64 ]] || skip "the code is for x86-64"
	need_perf_option inject --jit
	cc -O2 "$SOURCE/tests/import/programs/jitted.c" -o jitted
	record -k monotonic --call-graph dwarf -- ./jitted
	perf inject --jit -i perf.data -o injected.data
	cgreport --format folded injected.data >stacks
	assert_share stacks ';main;generated;spin' 95
	assert_all_under spin ';main;generated;spin '
	# Before 6.1 the files had no program header.
	rm -rf .debug
	printf '\0\0' | dd of="$(echo jitted-*.so)" bs=1 seek=56 conv=notrunc status=none
	cgreport --format folded injected.data | diff stacks -
}

@test "a cut file is walked as far as it goes" {
	record --no-buildid --call-graph dwarf -- ./qsort 6 >/dev/null
	head -c $(($(stat -c %s perf.data) * 2 / 3)) perf.data >short
	run -0 --separate-stderr cgreport --format folded short
	assert_contains "$stderr" 'cut short'
	assert_contains "$output" 'main;run_sorts;sort_once'
}

@test "perf script gives the same samples with any choice of fields" {
	local graph fields count
	for graph in -g --sample-cpu; do
		record "$graph" --sample-cpu -d -- ./qsort 2 >/dev/null
		count=$(samples perf.data)
		cgreport --format folded --no-inline perf.data | grep ';compare ' |
			awk '{ sum += $NF } END { print sum }' >in_compare
		for fields in +pid +addr,+misc -period,-event -time comm,pid,ip,sym,dso comm,ip,sym \
			event,ip,sym comm,period,ip,sym time,ip,sym,symoff tid,cpu,ip,sym ip,sym,dso; do
			perf script --header --no-inline -F "$fields" >text
			run -0 --separate-stderr cgreport --format folded text
			assert_equal "$fields $stderr" "$fields "
			assert_equal "$fields $(samples text)" "$fields $count"
			assert_equal "$fields $(grep -E '(^|;)compare ' <<<"$output" |
				awk '{ sum += $NF } END { print sum }')" "$fields $(<in_compare)"
		done
		perf script --ns --show-mmap-events --show-task-events --show-round-events >text
		assert_equal "$(samples text 2>&1)" "$count"
	done
}

@test "a frame-pointer chain shows where it skips the caller of a function with no frame" {
	cat >skip.c <<-'END'
		static volatile long sink;
		#define FRAME __attribute__((noinline))
		#define SPIN for (long i = 0; i < 100000000; i++) sink++
		FRAME void frameless(void) { SPIN; }
		FRAME void framed(void) { SPIN; frameless(); sink++; }
		FRAME void outer(void) { framed(); sink++; }
		int main(void) { outer(); return 0; }
	END
	cc -O1 -fno-omit-frame-pointer -momit-leaf-frame-pointer skip.c -o skip
	record -g -- ./skip
	cgreport --format folded perf.data >stacks
	assert_share stacks ';main;outer;framed( |$)' 10
	assert_share stacks ';main;outer;framed;[[]gap[]];frameless' 10
	assert_share stacks ';main;outer;framed(;[[]gap[]];frameless)?$' 90
	assert_all_under frameless ';main;outer;framed;[[]gap[]];frameless '
}
