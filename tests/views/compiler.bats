#!/usr/bin/env bats
# --format llvm-sample, judged by LLVM's own tools.
# shellcheck disable=SC2016 # for the inner shell
load ../support/common

PROGRAM=$SOURCE/tests/views/programs/feedback.cpp

@test "clang applies the samples of a mangled function, its inlined call and its discriminators" {
	need clang llvm-profdata
	local flags=(-O2 -g -fdebug-info-for-profiling -fno-exceptions "$PROGRAM")
	clang "${flags[@]}" -o program
	cgrec -q -F 4000 -- ./program
	cgreport -q --format llvm-sample -o program.prof
	assert_matches "$(<program.prof)" $'^_ZN4work4spinEj:[0-9]+:[0-9]+\n'
	assert_matches "$(<program.prof)" $'\n 4: _ZN4workL4stepEj:[0-9]+\n(  .*\n)*  3[.][0-9]+: [0-9]+'
	llvm-profdata show --sample program.prof
	# This warns of any record that matches no instruction.
	run -0 clang "${flags[@]}" -c -fprofile-sample-use=program.prof -Rpass-analysis=sample-profile \
		-mllvm -sample-profile-check-sample-coverage=90
	assert_matches "$output" 'feedback.cpp:10:[0-9]+: remark: Applied [0-9]+ samples from profile \(offset: 3[.][0-9]+\)'
	assert_lacks "$output" 'warning:'
}

@test "a program with no debug data is refused with a remedy" {
	cgrec -q -F 4000 -- sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done'
	run -1 cgreport --format llvm-sample --dsos "$(basename "$(readlink -f /bin/sh)")" -o out.prof
	assert_contains "$output" -fdebug-info-for-profiling
	[[ ! -e out.prof ]]
}
