# perf script text and folded stacks, however they were saved; and inputs of no known kind.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common

TEXTS=$SOURCE/tests/import/texts

folded() { cgreport --format folded "$@"; }

@test "perf script names may hold blanks, brackets and colons" {
	run -0 folded "$TEXTS/sample.script"
	assert_equal "$output" 'Web Content 2;main;outer;inner_[i];std::function<void (int)>::operator()(int) const 1
dd;dd+0x402000;vfs_read_[k] 1
tmux: server;Ljava/io/File:::größe 1'
	run -0 folded --tid 101 --cpu 1 --dsos lib.so "$TEXTS/sample.script"
	assert_matches "$output" '^Web Content 2;.* 1$'
}

@test "a command that looks like a time or an event is neither, and source code is no sample" {
	printf 'app 1.5: x 7 10.000001: 1 cycles:\n\t10 f (/a)\n\n|12  case 3 default:\n' >in
	assert_equal "$(folded in 2>&1)" 'app 1.5: x;f 1'
	printf 'tmux: server 7\n\t10 f (/a)\n\nsh 8\n\t20 g (/a)\n' >in
	assert_equal "$(folded in 2>&1)" $'sh;g 1\ntmux: server;f 1'
}

@test "a lone number is a thread of no known process" {
	printf 'app %s 1.0: 1 cycles:\n\t10 f (/a)\n\n' 7 8 >in
	assert_equal "$(folded --tid 8 in)" 'app;f 1'
	run -1 folded --pid 7 in
	assert_contains "$output" 'perf script -F +pid'
	cgreport --format script -o again in
	assert_equal "$(folded --tid 8 again)" 'app;f 1'
	run -1 folded --pid 7 again
	sed -i 's|^app |app 7/|' in
	assert_equal "$(folded --pid 7 in)" 'app;f 2'
}

@test "folded stacks come out as they went in" {
	folded "$TEXTS/sample.folded" | diff "$TEXTS/sample.folded" -
}

@test "a name above the start of a thread is the command" {
	printf 'app;_start;main 3\napp;[cut];work 1\ntool;_start;main 2\n' >in
	assert_equal "$(folded --comms app in)" $'app;[cut];work 1\napp;_start;main 3'
}

@test "repeated stacks are summed, and two counts or a fraction are explained" {
	printf 'a;b 1\na;c 0\na;b\t2\n' >in
	assert_equal "$(folded in)" 'a;b 3'
	printf 'a;b 10 20\na;c 5 6\n' >in
	assert_equal "$(folded in)" $'a;b 20\na;c 6'
	assert_contains "$(cgreport --stdio in)" 'two counts'
	printf 'a;b 2.5\n' >in
	assert_contains "$(cgreport --stdio in)" rounded
	assert_contains "$(folded in 2>&1)" rounded
}

@test "every way of saving a text gives the same result, with no warning" {
	need iconv
	local file way
	for file in "$TEXTS"/sample.*; do
		folded "$file" >expected
		for way in "sed 's/\$/\\r/'" "tr '\\n' '\\r'" "sed '1s/^/\\xef\\xbb\\xbf/'" \
			'iconv -f utf8 -t utf16' "sed '1s/^/\\xef\\xbb\\xbf/' | iconv -f utf8 -t utf16be" 'sed G' 'gzip' \
			"sed '2i# a comment'" "sed 's/\$/\\r\\r/'" "sed '1~2s/\$/\\r/' | sed -z 's/\\r\\n/\\r/g'" \
			'expand' 'head -c -1'; do
			(eval "$way") <"$file" >saved
			folded saved 2>&1 | diff expected - || fail "$way changes ${file##*/}"
			folded - <saved | cmp expected -
		done
	done
}

@test "a line that is not understood is reported with its number" {
	local file
	for file in "$TEXTS"/sample.*; do
		sed '3iWarning: something else entirely' "$file" >in
		run -0 --separate-stderr folded in
		assert_equal "$output" "$(folded "$file")"
		assert_contains "$stderr" 'line 3 is not understood'
	done
	{ seq 20 | sed 's/^/a;b /' && seq 9 | sed 's/$/ what/'; } >in
	run -0 folded in
	assert_contains "$output" '9 lines in all'
}

@test "a prompt or a title is a line that is not understood, even if it ends in a number" {
	local file title
	for file in "$TEXTS"/sample.*; do
		for title in 'me@box:~/src$ perf script | head -n 100' '[root@box tmp]# cat out' 'Profile of May 3'; do
			{ echo "$title" && cat "$file"; } >in
			run -0 --separate-stderr folded in
			assert_equal "$output" "$(folded "$file")"
			assert_contains "$stderr" 'line 1 is not understood'
		done
	done
	printf '%s\n' 'Web Content 2' 'Web Content;main 3' >in
	folded in 2>&1 | diff in -
	printf '%s\n' '$ (a.js:1) 2' 'a;b 3' >in
	folded in 2>&1 | diff in -
}

@test "a thread's name may start like a comment, a prompt or source code" {
	local name fields
	for name in '# first' '#1st' '$ sh' '% x' '|12 x'; do
		for fields in ' 7 10.000001: 1 cycles:' ' 7/7 [000] cycles:' ' 7'; do
			printf '%s\n\t10 leaf (/a)\n\t20 main (/a)\n\n' {"$name",other,"$name"}"$fields" >in
			assert_equal "$(folded in 2>&1 | sort)" "$(printf '%s\n' "$name;main;leaf 2" 'other;main;leaf 1' | sort)"
		done
		folded in >again
		folded again 2>&1 | diff again -
	done
	printf '%s\n' 'a;b 1' '# a comment' '# first 3' >in
	assert_contains "$(folded in 2>&1)" 'line 3 is not understood'
}

@test "the frames under a broken header do not become callers of the sample before" {
	printf '%s\n\t10 leaf (/a)\n\t20 main (/a)\n\n' 'a 7 10.000001: 1 cycles:' 'b 8 10.0' >in
	run -0 --separate-stderr folded in
	assert_equal "$output" 'a;main;leaf 1'
	assert_contains "$stderr" 'line 5 is not understood'
}

@test "UTF-16 needs its mark, and half a character spoils only its own name" {
	need iconv
	iconv -f utf8 -t utf16le "$TEXTS/sample.folded" >in
	run -1 folded in
	assert_contains "$output" 'byte-order mark'
	printf '\xff\xfea\0;\0\0\xd8 \x001\0\n\0a\0;\0b\0 \x002\0\n\0' >in
	assert_equal "$(folded in 2>&1)" $'a;b 2\na;\xef\xbf\xbd 1'
}

@test "a line end or a character may straddle two reads" {
	need iconv
	seq -f 'a;😀%g 1' 50000 | sed 's/$/\r/' >long && echo what >>long
	iconv -f utf8 -t utf16 long >wide
	run -0 --separate-stderr folded long
	assert_contains "$stderr" 'line 50001 is not understood'
	assert_equal "$(folded wide 2>/dev/null | cksum)" "$(head -n -1 long | tr -d '\r' | folded - | cksum)"
}

@test "a cut line, an endless line and an endless stack are reported" {
	head -c 330 "$TEXTS/sample.script" >in
	run -0 folded in
	assert_contains "$output" 'cut short'
	{ echo 'a;b 1' && head -c 17000000 /dev/zero | tr '\0' x; } >in
	run -0 folded in
	assert_contains "$output" 'line 2 is longer than the limit'
	{ seq -s ';' 40000 | sed 's/$/;top 1/'; } >in
	assert_matches "$(folded in | cut -c1-20)" '^\[cut\];'
}

@test "endless inlining still packs into a recording that can be read" {
	echo "main;$(seq -f 'f%g_[i]' -s ';' 3000) 1" >in
	cgreport --pack -o packed.data in
	assert_equal "$(folded packed.data)" "$(folded in)"
}

@test "a gzip bomb is refused before it fills the temporary folder" {
	{ printf 'PERFILE2\150\0\0\0\0\0\0\0' && head -c 80M /dev/zero; } | gzip >bomb
	run -1 cgreport bomb
	assert_contains "$output" 'unpacks to far more'
}

@test "inputs of no known kind say what they are" {
	: >empty
	mkdir folder
	echo '# nothing' >comments
	printf '# notes\nDear reader,\nhello.\n' >letter
	head -c 999 /dev/zero >zeros
	local pair
	for pair in 'empty:is empty' 'folder:is a folder' "$BUILD/cgreport:an ELF file" \
		'comments:only comments' 'letter:line 2 is not understood' 'zeros:known kind' \
		'absent:No such file'; do
		run -1 cgreport "${pair%%:*}"
		assert_contains "$output" "${pair#*:}"
	done
}

@test "every public file gives its known count" {
	need_shared
	need jq
	need_library ZSTD
	local path kind value
	while IFS=$'\t' read -r path kind _ _ _ _ _ _ value _; do
		[[ $kind == perf-* || $kind == folded ]] || continue
		assert_equal "$path $(cgreport --summary --format json "$SHARED/corpus/$path" | jq .samples)" \
			"$path $value"
	done <"$SHARED/corpus/MANIFEST.tsv"
}

@test "a padded tid above the frames is no frame itself" {
	printf '%s\n\t%s\n\t%s\n\n' ' 3693 [001]' '1197 compare' '11f0 main' '   42' '1197 compare' '11f0 main' >text
	run -0 --separate-stderr cgreport --summary --format json text
	assert_equal "$stderr" ''
	assert_equal "$(jq .samples <<<"$output")" 2
}
