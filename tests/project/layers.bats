#!/usr/bin/env bats
# Folders depend one way only, as docs/architecture.md says.
load ../support/common

declare -gA MAY_INCLUDE=(
	[base]=''
	[arch]='base'
	[libsample]='base arch'
	[image]='base arch libsample'
	[unwind]='base arch libsample image'
	[import]='base arch libsample'
	[record]='base arch libsample image unwind'
	[report]='base arch libsample image unwind import'
	[probe]='base arch libsample image'
)

# strays ROOT: the #include lines under ROOT that break the rule.
strays() {
	local folder allowed
	for folder in "${!MAY_INCLUDE[@]}"; do
		allowed="$folder ${MAY_INCLUDE[$folder]}"
		allowed=${allowed% }
		grep -rnsE --include='*.[chS]' '^\s*#\s*include\s+"' "$1/$folder" |
			grep -vE "\"(${allowed// /|})/[^.]" || true
	done
}

@test "a folder includes only itself and those above it" {
	run -0 strays "$SOURCE"
	assert_equal "$output" ''
}

@test "an include against the rule is found" {
	mkdir record base
	echo '#include "report/profile/profile.h"' >record/a.c
	echo '#include "base/../image/elf.h"' >base/b.h
	run -0 strays .
	assert_equal "${#lines[@]}" 2
}

@test "only record/ asks which machine it is built for" {
	cd "$SOURCE"
	run -1 grep -rnE --include='*.[ch]' '^\s*#\s*(if|elif).*__(x86_64|i386|aarch64|arm)__' \
		base arch libsample image unwind import report probe --exclude='libunwind*'
}

@test "no two folders define one symbol, which the linker would settle in silence" {
	nm --defined-only --extern-only "$BUILD"/lib*.a >symbols
	grep -q ' T catalog_init$' symbols
	assert_equal "$(awk '$2 ~ /[TDRB]/ && $3 !~ /^__/ { print $3 }' symbols | sort | uniq -d)" ''
}
