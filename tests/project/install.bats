#!/usr/bin/env bats
# What `make install` puts in place works from there.
load ../support/common

setup_file() {
	export ROOT=$BATS_FILE_TMPDIR/root
	env -u MAKEFLAGS make --silent -C "$BUILD" install DESTDIR="$ROOT"
}

installed() { find "$ROOT" -name "$1" -print -quit | grep .; }

@test "libsample's example builds with pkg-config, and reads the samples that cgreport does" {
	need pkg-config jq
	need_no_sanitizers
	local flags
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$ROOT PKG_CONFIG_LIBDIR=$(dirname "$(installed libsample.pc)") \
		pkg-config --cflags --libs libsample)
	cc -std=c99 -Wall -Wextra -Werror "$(installed example.c)" "${flags[@]}" -o example
	LD_LIBRARY_PATH=$(dirname "$(installed libsample.so.0)")
	export LD_LIBRARY_PATH

	cc -O2 -g "$SOURCE/bench/workloads/qsort.c" -o qsort
	cgrec -q -- ./qsort 5
	./example cg.data >samples
	assert_equal "$(grep -cv $'^\t' samples)" "$(cgreport --summary --format json | jq .samples)"
	grep -q $'^\t'"$PWD/qsort+0x" samples

	cgreport --pack -o packed.data
	./example packed.data >samples
	assert_between "$(grep -c ' run_sorts$' samples)" 20 10000
	assert_equal "$(grep -c ' run_sorts$' samples)" "$(cgreport --format script | grep -c ' run_sorts[+ ]')"

	head -c -5 cg.data >cut.data
	run -0 ./example cut.data
	assert_contains "$output" 'cut short'
	run -1 ./example qsort
	assert_contains "$output" 'not a cgprof recording'
}

@test "libsample exports only what its header declares" {
	need_no_sanitizers
	diff <(grep -oP '\bcg_\w+(?=\()' "$(installed libsample.h)" | sort -u) \
		<(nm -D --defined-only "$(installed libsample.so.0)" | awk '{ print $3 }' | sort)
}

@test "the systemd unit's options are ones that cgrec takes" {
	local options
	read -ra options < <(sed -n 's/^Environment="CGREC_OPTIONS=\(.*\)"/\1/p' "$(installed cgrec.service)")
	"$(installed cgrec.service | xargs sed -n 's|^ExecStart=\([^ ]*\).*|'"$ROOT"'\1|p')" \
		"${options[@]}" -- true
	[[ -s cg.data.000 ]]
}

@test "man pages and completions are installed for each program" {
	local program
	for program in cgprof cgrec cgreport cgprobe; do
		installed "$program.1"
		find "$ROOT" -path "*/bash-completion/completions/$program" | grep .
	done
	installed _cgprof
}

@test "the whole manual is installed" {
	diff -r "$SOURCE/docs" "$(dirname "$(installed architecture.md)")"
}
