#!/usr/bin/env bats
# The name, inlines and line of every address in a file, beside what binutils says.
load image

TRIPLETS=(x86_64-linux-gnu i686-linux-gnu aarch64-linux-gnu arm-linux-gnueabihf)

# addresses FILE: every sixth byte of its functions.
addresses() {
	local start size
	readelf -sW "$1" | awk '$4 == "FUNC" && $3 + 0 > 0 { print $2, $3 }' | sort -u |
		while read -r start size; do echo $((0x$start & ~1)) "$size"; done |
		awk '{ for (i = 0; i < $2; i += 6) printf "%x\n", $1 + i }'
}

# Both print "ADDRESS LINE LINE...", from the innermost function outward.
our_lines() { name_addresses "$1" | sed -E 's/\t[^\t]*:([0-9]+)/ \1/g'; }

# true_lines FILE [TOOL-PREFIX]
true_lines() {
	"${2:-}addr2line" -aie "$1" | sed -E 's/ \(discrim.*//; s/:\?$/:0/' | awk '
		/^0x/ { sub(/^0x0*/, ""); printf "%s%s", (NR > 1 ? "\n" : ""), $0; next }
		{ sub(/.*:/, ""); printf " %s", $0 }
		END { print "" }'
}

# assert_lines_as FILE REFERENCE [TOOL-PREFIX]
assert_lines_as() {
	addresses "$2" >list
	our_lines "$1" <list >ours
	true_lines "$2" "${3:-}" <list >truth
	diff ours truth
	grep -Eq '( [0-9]+){3}' ours || fail "nothing was inlined"
}

@test "inlines and lines are binutils' on every architecture" {
	for triplet in "${TRIPLETS[@]}"; do
		command -v "$triplet-gcc" || continue
		"$triplet-gcc" -O2 -g "$PROGRAMS/chain.c" -o program
		assert_lines_as program program "$triplet-"
	done
}

@test "DWARF 4 and 5 from gcc and clang, whole, split and packed, give the same answers" {
	for compiler in gcc clang; do
		command -v "$compiler" || continue
		for version in 4 5; do
			"$compiler" -O2 -gdwarf-4 "$PROGRAMS/chain.c" -o reference
			"$compiler" -O2 "-gdwarf-$version" "$PROGRAMS/chain.c" -o program
			assert_lines_as program reference
			"$compiler" -O2 "-gdwarf-$version" -gsplit-dwarf -c "$PROGRAMS/chain.c"
			"$compiler" chain.o -o program
			assert_lines_as program reference
		done
	done
}

@test "compressed sections and dwz change no answer" {
	need g++ dwz
	g++ -O2 -g "$PROGRAMS/templates.cpp" -o plain
	addresses plain >list
	name_addresses plain <list >expected
	assert_contains "$(<expected)" '(anonymous namespace)::Key::operator< templates.cpp:11'
	cp plain shared && cp plain sibling && dwz --dwarf-5 -m supplement shared sibling
	name_addresses shared <list | diff - expected
	cp plain shared && cp plain sibling && dwz -m common shared sibling
	name_addresses shared <list | diff - expected
	for method in zlib zlib-gnu zstd; do
		[[ $method != zstd ]] || need_library ZSTD
		[[ $(objcopy --help) == *"$method"* ]] || missing_tool "this objcopy has no $method"
		objcopy --compress-debug-sections="$method" shared packed
		name_addresses packed <list | diff - expected
	done
}

@test "code that the linker dropped lends no lines" {
	{ echo 'volatile int v; void dropped(void) {' && yes 'v++;' | head -n 1000 && echo '}'; } >dropped.c
	cc -O2 -g -ffunction-sections -Wl,--gc-sections dropped.c "$PROGRAMS/chain.c" -o program
	addresses program | name_addresses program >names
	assert_contains "$(<names)" 'leaf chain.c:'
	assert_lacks "$(<names)" dropped
}

@test "a header has one path however it is included, and a link's parent is not its folder" {
	local spin='(void) { for (volatile int i = 0; i < 20000000; i++); }'
	mkdir -p sub other/inner
	ln -s other/inner link
	echo "static void near$spin" >work.h
	echo "static void far$spin" >other/work.h
	printf '#include "./work.h"\nvoid b(void);\nint main(void) { near(); b(); }\n' >a.c
	printf '#include "../work.h"\n#include "../link/../work.h"\nvoid b(void) { near(); far(); }\n' >sub/b.c
	cc -g a.c sub/b.c -o program
	record -- ./program
	run -0 cgreport --format json --no-children -s srcfile
	assert_equal "$(jq -r '.rows[].srcfile | select(endswith("work.h"))' <<<"$output" | sort)" \
		"$(printf '%s/work.h\n' .. "$(basename "$(pwd -P)")" | sort)"
}

@test "the split tail of a function is not shown as its recursion" {
	need gcc
	gcc -O2 -g -shared -fPIC "$PROGRAMS/tail.c" -o tail.so
	addresses tail.so | name_addresses tail.so >names
	assert_contains "$(<names)" 'check tail.c:'
	run -1 grep -P 'check[^\t]*\tcheck' names
}

# assert_stubs FILE [TOOL-PREFIX]: each stub that objdump names has that name.
assert_stubs() {
	"${2:-}objdump" -d "$1" | sed -nE 's/^0*([0-9a-f]+) <([a-z_]+@plt)>:/\1\t\2/p' >expected
	grep -q clock@plt expected
	cut -f 1 expected | name_addresses "$1" | sed 's/ :0$//' | diff - expected
}

@test "PLT stubs are named on every architecture" {
	for triplet in "${TRIPLETS[@]}"; do
		command -v "$triplet-gcc" || continue
		for flags in -pie '-no-pie -Wl,-z,now'; do
			# shellcheck disable=SC2086 # several flags
			"$triplet-gcc" -O2 -s $flags "$PROGRAMS/chain.c" -o program
			assert_stubs program "$triplet-"
		done
	done
}

@test "PLT stubs are named with branch protection and from every linker" {
	[[ $(uname -m) == x86_64 ]] || skip "the flags are for x86-64"
	for linker in bfd gold lld; do
		command -v "ld.$linker" || continue
		build_chain program -fuse-ld="$linker"
		assert_stubs program
	done
	build_chain program -fcf-protection -Wl,-z,ibtplt
	assert_stubs program
	build_chain program -static
	readelf -SW program | sed -nE 's/.* \.plt +PROGBITS +0*([0-9a-f]+) .*/\1/p' >list
	assert_matches "$(name_addresses program <list)" $'\t[a-z_]+@plt'
}

@test "the public name wins among aliases, and a stripped function borrows none" {
	cc -O1 -shared -fPIC -fno-toplevel-reorder "$PROGRAMS/aliases.c" -o whole.so \
		-Wl,--version-script=<(echo 'OLD {}; NEW { global: *; } OLD;')
	strip whole.so -o stripped.so
	local hidden
	hidden=$(address_of whole.so hidden)
	for file in whole.so stripped.so; do
		assert_contains "$(address_of whole.so release | name_addresses "$file")" $'\trelease '
		assert_contains "$(address_of whole.so unsized | name_addresses "$file")" $'\tunsized '
	done
	assert_contains "$(printf %x $((0x$hidden + 3)) | name_addresses stripped.so)" "stripped.so+0x$hidden "
}

@test "the public name wins in a static program, however it was linked" {
	for flags in -static -static-pie '-static -fuse-ld=gold' '-static-pie -fuse-ld=lld'; do
		[[ $flags != *=* ]] || command -v "ld.${flags#*=}" || continue
		# shellcheck disable=SC2086 # several flags
		build_chain program $flags -Wl,-u,raise
		for name in raise malloc; do
			assert_contains "$flags $(address_of program $name | name_addresses program)" $'\t'"$name "
		done
	done
}

@test "a file with no section headers still has its exported names" {
	[[ $(getconf LONG_BIT) == 64 ]] || skip "the offsets are those of ELF64"
	build_chain program -rdynamic
	addresses program >list
	# e_shoff, then e_shnum and e_shstrndx
	head -c 8 /dev/zero | dd of=program bs=1 seek=40 conv=notrunc
	head -c 4 /dev/zero | dd of=program bs=1 seek=60 conv=notrunc
	name_addresses program <list | cut -f 2 | sort -u >names
	assert_contains "$(<names)" 'main :0'
	assert_equal "$(grep -c 'program+0x' names)" 2
}

@test "and on arm64 the names of its PLT entries" {
	need aarch64-linux-gnu-gcc aarch64-linux-gnu-objdump
	echo 'int puts(const char *); int main(void) { return puts(""); }' |
		aarch64-linux-gnu-gcc -x c - -o program
	aarch64-linux-gnu-objdump -d program | awk '/<puts@plt>:/ { print $1 }' >list
	head -c 8 /dev/zero | dd of=program bs=1 seek=40 conv=notrunc
	head -c 4 /dev/zero | dd of=program bs=1 seek=60 conv=notrunc
	assert_contains "$(name_addresses program <list)" 'puts@plt'
}

# assert_grouped TRIPLET
assert_grouped() {
	need "$1-gcc"
	"$1-gcc" -O2 -static "$PROGRAMS/chain.c" -o whole
	"$1-strip" -R .eh_frame -R .eh_frame_hdr whole -o stripped
	addresses whole >list
	paste <(name_addresses whole <list) <(name_addresses stripped <list) >pairs
	# The share of addresses whose group began in their own function.
	assert_between "$(awk '{ if (!($5 in owner)) owner[$5] = $2; right += owner[$5] == $2 }
		END { print 100 * right / NR }' pairs)" 95 100
	assert_between "$(awk '{ groups += !seen[$5]++; functions += !seen[$2]++ }
		END { print groups / functions }' pairs)" 0.8 1.25
}

@test "stripped 32-bit ARM code is grouped by function" { assert_grouped arm-linux-gnueabihf; }
@test "so is arm64 code with no tables" { assert_grouped aarch64-linux-gnu; }

@test "a module's relocated DWARF gives lines on every architecture" {
	for triplet in "${TRIPLETS[@]}"; do
		command -v "$triplet-gcc" || continue
		"$triplet-gcc" -O2 -g -gz -c "$PROGRAMS/chain.c" -o module.ko
		seq $((0x100000)) $((0x100100)) | xargs printf '%x\n' | name_addresses module.ko >names
		grep -qP '\tsecond chain.c:\d+\tfirst chain.c:\d+\touter chain.c:\d+$' names
		grep -qP '\tmain chain.c:\d+$' names
	done
}

@test "stripped Go has its names and lines" {
	need go
	export GOCACHE=${GOCACHE:-$BATS_FILE_TMPDIR/go}
	printf 'package main\n\nfunc main() {\n\tprintln(1)\n}\n' >main.go
	for flags in -buildmode={exe,pie}' -ldflags=-linkmode='{internal,external}; do
		# shellcheck disable=SC2086 # several flags
		CC=cc CGO_ENABLED=1 go build $flags -o whole main.go
		strip whole -o stripped
		assert_contains "$flags $(address_of whole main.main | name_addresses stripped)" 'main.main main.go:3'
	done
}

@test "stripped Go has its inlined functions, at the lines of their calls" {
	need go
	cat >main.go <<-'EOF'
		package main

		var sink int

		//go:noinline
		func leaf() { sink++ }
		func second() {
			leaf()
		}
		func first() {
			second()
		}
		func main() {
			first()
		}
	EOF
	for flags in -buildmode=exe '-buildmode=pie -ldflags=-linkmode=external'; do
		# shellcheck disable=SC2086 # several flags
		CC=cc CGO_ENABLED=1 go build $flags -o whole main.go
		strip whole -o stripped
		start=$((0x$(address_of whole main.main)))
		seq $start $((start + 40)) | xargs printf '%x\n' >list
		name_addresses stripped <list | cut -f2- | sort -u >ours
		assert_contains "$(<ours)" $'main.second main.go:8\tmain.first main.go:11\tmain.main main.go:14'
		assert_equal "$(grep -c main.second ours)" 1
	done
}
