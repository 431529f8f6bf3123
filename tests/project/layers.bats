#!/usr/bin/env bats
# Folders depend one way only, as docs/architecture.md says.
load ../support/common

declare -gA MAY_INCLUDE=(
	[base]=''
	[arch]='base'
	[libsample]='base arch'
	[image]='base arch libsample'
	[unwind]='base arch libsample image'
	[runtime]='base arch libsample image unwind'
	[import]='base arch libsample'
	[record]='base arch libsample image unwind runtime'
	[report]='base arch libsample image unwind import'
	[probe]='base arch libsample image'
	[front]='base record report'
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

# The subfolders of report/, each after those that it may include.
REPORT_PARTS=(format profile trace load views annotate export tui web cli)

# report_strays ROOT: the #include lines in a subfolder of ROOT/report that name a later one.
report_strays() {
	local part allowed=
	for part in "${REPORT_PARTS[@]}"; do
		allowed+=${allowed:+|}$part
		grep -rnsE --include='*.[ch]' '^#include "report/' "$1/report/$part" |
			grep -vE "\"report/($allowed)/" || true
	done
}

@test "the subfolders of report/ depend one way too" {
	run -0 report_strays "$SOURCE"
	assert_equal "$output" ''
	assert_equal "$(cd "$SOURCE/report" && printf '%s\n' */)" "$(printf '%s/\n' "${REPORT_PARTS[@]}" | sort)"
	mkdir -p report/profile
	echo '#include "report/load/load.h"' >report/profile/a.c
	run -0 report_strays .
	assert_equal "${#lines[@]}" 1
}

# The ways to ask which architecture: its id or table, its headers, ELF's and capstone's numbers
# for it, uname's name, the compiler's macros, and x86's lack of a link register.
ARCH_BRANCHES=(
	'\b(ARCH|arch|patcher|display)_(X86|x86|I386|i386|ARM|arm|RISCV|riscv|MIPS|mips|PPC|ppc)'
	'"arch/[^"]*/'
	'\b(EM_[A-Z0-9]|R_(X86_64|386|ARM|AARCH64|RISCV|MIPS|PPC)|CS_(ARCH|MODE)_)'
	'"(x86_64|i[3-6]86|aarch64|arm|arm64|riscv64)"'
	'\b__(x86_64|i386|aarch64|arm|thumb|ARM|riscv|mips|powerpc)'
	'>(link [=!]= [a-z_.>-]*>pc|pc [=!]= [a-z_.>-]*>link)\b'
)

# arch_branches ROOT: the lines outside arch/ that ask which architecture they deal with.
arch_branches() {
	local folder
	for folder in "${!MAY_INCLUDE[@]}"; do
		[[ $folder == arch ]] ||
			grep -rnsE --include='*.[chS]' "${ARCH_BRANCHES[@]/#/-e}" "$1/$folder" || true
		[[ $folder == record ]] ||
			grep -rnsE --include='*.[chS]' '#\s*include "arch/(host\.h|count_stubs)' "$1/$folder" || true
	done
}

@test "only arch/ asks which architecture, and only record/ which it is built for" {
	run -0 arch_branches "$SOURCE"
	assert_equal "$output" ''
}

@test "each kind of branch on the architecture is found" {
	mkdir arch image record
	cat >image/a.c <<-'END'
		if (file->arch == ARCH_ARM)
		return &arch_x86_64;
		#include "arch/x86/decode.h"
		case EM_AARCH64:
		if (type == R_386_32)
		strcmp(system.machine, "aarch64")
		#ifdef __riscv
		if (arch->link == arch->pc)
		#include "arch/host.h"
	END
	echo 'if (id == ARCH_ARM)' >arch/allowed.c
	printf '%s\n' '#include "arch/host.h"' 'if (id == ARCH_UNKNOWN || arch->has_thumb)' >record/allowed.c
	run -0 arch_branches .
	assert_equal "$(cut -d: -f1,2 <<<"$output")" "$(seq -f ./image/a.c:%g 9)"
}

@test "cgrec links no table that only cgreport reads" {
	nm "$BUILD/cgreport" | grep -q ' display_arm64$'
	nm "$BUILD/cgrec" >symbols
	grep -q ' arch_arm64$' symbols
	run -1 grep -E ' (display_arm64|arm64_calls)$' symbols
}

@test "no two folders define one symbol, which the linker would settle in silence" {
	nm --defined-only --extern-only "$BUILD"/lib*.a >symbols
	grep -q ' T catalog_init$' symbols
	assert_equal "$(awk '$2 ~ /[TDRB]/ && $3 !~ /^__/ { print $3 }' symbols | sort | uniq -d)" ''
}
