#!/usr/bin/env bats
# What must stay out of a report: a command's arguments, and files that the program could not read.
load helpers

SENT=(html svg firefox chrome script callgrind pprof folded)
NOBODY=(setpriv --reuid=65534 --regid=65534)

# sent_text ARG...: every output that is made to be sent.
sent_text() {
	local format
	for format in "${SENT[@]}"; do cgreport -q --format "$format" "$@" | gzip -dcf | tr -d '\0'; done
	cgreport -q --pack -o packed.data "$@"
	cgreport --summary packed.data
}

# build PATH: a program whose debug data says that PATH is its source.
build() {
	printf '%s\n' "#line 1 \"$1\"" 'volatile long sum;' 'int main(void) {' \
		'for (long i = 0; i < 150000000; i++) sum++;' 'return 0; }' >program.c
	cc -O2 -g program.c -o program
}

setup() {
	common_setup
	mkdir -m 755 private
	seq -f 'SECRET %g' 9 >private/file
	chmod 600 private/file
}

# Opens this folder to nobody, and runs the program as that user under root's cgrec.
record_nobody() {
	as_user true
	chmod 755 .
	cgrec -q -- "${NOBODY[@]}" "${1:---clear-groups}" ./program
}

source_text() {
	cgreport -q --annotate main "$@"
	cgreport -q --format html "$@"
}

assert_shown() { assert_equal "$(source_text "$@" | grep -o -e '^ .*SECRET 3$' -e '"SECRET 3"' | cut -c1 | uniq | wc -l)" 2; }

assert_withheld() {
	run -0 source_text "$@"
	assert_lacks "$output" SECRET
	assert_contains "$output" "is withheld"
}

@test "arguments stay out of pages, pictures, exports and packs, unless they are asked for" {
	build program.c
	mv program "it's here"
	cgrec -q -- "./it's here" --password=HUNTER2
	assert_lacks "$(sent_text)" HUNTER2
	assert_contains "$(cgreport packed.data)" "Profile of: './it'\\''s here', for"
	assert_lacks "$(cgreport --diff cg.data --format html)" HUNTER2
	assert_contains "$(cgreport --stdio)" HUNTER2
	assert_equal "$(sent_text --with-arguments | grep -c HUNTER2)" 5
}

@test "what was profiled stays, beside a command that only timed the recording" {
	local target
	for target in 'the whole system on CPU 0,1' 'process 12 (a b)' 'thread 3,4' 'cgroup /a'; do
		printf 'fact recorder cgrec 1\nfact command %s during login HUNTER2\n1 main\n' "$target" | make_data cg.data
		assert_matches "$(cgreport --format callgrind | grep '^cmd: ' | sed "s|$target|TARGET|")" '^cmd: TARGET during login$'
	done
}

@test "perf's command line stays out, wherever it has two dashes" {
	need_perf
	build program.c
	HOME=$PWD perf record -q --no-bpf-event -e cpu-clock:u ./program HUNTER2 -- HUNTER3
	assert_lacks "$(sent_text perf.data)" HUNTER
	assert_contains "$(sent_text --with-arguments perf.data)" HUNTER3
}

@test "a private source is shown from the file that cgrec wrote, and from no copy, whoever owns it" {
	build "$PWD/private/file"
	cgrec -q -- ./program
	assert_shown
	mv cg.data renamed.data
	assert_shown renamed.data
	cp -a renamed.data copied.data
	assert_withheld copied.data
	assert_withheld renamed.data copied.data
	assert_shown --source-dir private copied.data
	cgreport --pack -o packed.data renamed.data
	assert_withheld packed.data
	cgrec -q -- true
	cat renamed.data >cg.data
	assert_withheld
}

@test "a rotated file shows private sources too" {
	build "$PWD/private/file"
	cgrec -q --rotate 0.1 -- sh -c 'until [ -e cg.data.002 ]; do ./program; done; ./program'
	local files=(cg.data.[0-9]*) file
	for file in "${files[@]:1}"; do cgreport -q --format html "$file"; done >pages
	assert_contains "$(grep -o '"SECRET 3"' pages)" SECRET
}

@test "a user's perf.data shows the private sources of the very binary that ran, and of no copy" {
	need_perf
	build "$PWD/private/file"
	lsattr -v program || skip "this file system has no inode generations"
	HOME=$PWD perf record -q -N --no-bpf-event -e cpu-clock:u ./program
	((EUID)) || chown -R 65534 private program perf.data
	assert_contains "$(as_user cgreport -q --annotate main perf.data)" SECRET
	cp -p program copy
	mv copy program
	run -0 as_user cgreport -q --annotate main perf.data
	assert_lacks "$output" SECRET
	assert_contains "$output" "is withheld"
}

@test "a page holds neither the names nor the source of what the filters left out" {
	make_data cg.data <<<"9 main;hidden_job#$PWD/private/file:3"$'\n5 main;open_job'
	assert_contains "$(cgreport --format html --source-dir private)" SECRET
	run -0 cgreport --format html --source-dir private --ignore hidden
	assert_contains "$output" open_job
	assert_lacks "$output" hidden_job
	assert_lacks "$output" SECRET
}

@test "a path that only the recording vouches for must be open to all" {
	make_data cg.data <<<"9 main#$PWD/private/file:3"
	assert_withheld
	assert_shown --source-dir private
}

@test "a source is shown only if the user that the program ran as could read it" {
	need_root
	build "$PWD/private/file"
	record_nobody
	assert_withheld
	assert_lacks "$(cgreport -q --format html --comms other)" SECRET
	assert_shown --source-dir private
	chmod 644 private/file
	assert_shown
	chmod 700 private
	assert_withheld
	chown 65534 private
	assert_shown
}

@test "groups and access control lists count" {
	need_root
	build "$PWD/private/file"
	chgrp 4242 private/file
	chmod 640 private/file
	record_nobody
	assert_withheld
	chmod 604 private/file
	assert_shown
	record_nobody --groups=7,4242
	assert_withheld
	chmod 640 private/file
	assert_shown
	# A list in the kernel's layout, which takes the right from user 65534.
	need python3
	python3 -c 'import os, struct; os.setxattr("private/file", "system.posix_acl_access", struct.pack("<I" + "HHi" * 5,
		2, 1, 6, -1, 2, 0, 65534, 4, 4, -1, 16, 4, -1, 32, 4, -1))' || skip "this file system has no access control lists"
	assert_withheld
}

@test "neither a link nor two dots lead out of --source-dir, and another user's link gives no right" {
	need_root
	mkdir sources
	ln -s ../private/file sources/link.c
	for path in "$PWD/sources/link.c" ../private/file; do
		build "$path"
		record_nobody
		assert_lacks "$(source_text --source-dir sources)" SECRET
	done
	build "$PWD/sources/link.c"
	cgrec -q -- ./program
	assert_shown
	chown -h 65534 sources/link.c
	assert_withheld
}

@test "the owners of the binary and of the recording count, whatever the recording says" {
	need_root
	build "$PWD/private/file"
	cgrec -q -- ./program
	assert_contains "$(cgprobe -x program -L main)" SECRET
	chown 65534 cg.data
	assert_withheld
	assert_lacks "$(cgreport -q --annotate main - <cg.data)" SECRET
	chown 0 cg.data
	chown 65534 program
	assert_withheld
	run -0 cgprobe -x program -L main
	assert_lacks "$output" SECRET
	assert_contains "$output" "is withheld"
	assert_contains "$(cgprobe -x program -L main --source-dir private)" SECRET
}

@test "where the user is unknown, root's copy of a binary does not stand for it" {
	need_root
	need_perf
	build "$PWD/private/file"
	export HOME=$PWD
	perf record -q --no-bpf-event -e cpu-clock:u ./program
	assert_withheld perf.data
	assert_shown --source-dir private perf.data
	rm program
	assert_withheld perf.data
}
