#!/usr/bin/env bats
# trace.dat in each version, word size, byte order and compression, beside its text.
# shellcheck disable=SC2154 # run sets $stderr
load ../support/common
load trace

setup() {
	common_setup
	need jq
	need_library TRACEEVENT
	PATH=$BUILD/tests/trace:$PATH
}

# overwrite FILE OFFSET: damages 16 bytes.
overwrite() { printf '\377%.0s' {1..16} | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

@test "every form gives the analyses of its text, with lost events too" {
	local word form
	for word in -l -4; do
		synthesize $word >trace.txt
		for form in '-v 6' '-v 6 -b' '-v 7' '-v 7 -b -z zlib'; do
			# shellcheck disable=SC2086 # several options
			synthesize $word $form >trace.dat
			assert_same_analyses trace.txt trace.dat "${ANALYSES[@]}" 'critical-path --tid 105'
		done
	done
	assert_equal "$(summary trace.dat .arch)" arm
	assert_equal "$(synthesize -l -v 6 | summary - .lost)" 31
}

@test "zstd, also through a pipe and gzip" {
	need_library ZSTD
	synthesize >trace.txt
	synthesize -v 7 -z zstd | gzip | cgreport --analysis threads - | cmp - <(cgreport --analysis threads trace.txt)
}

@test "trace-cmd reads the same files, and its reports give the same analyses" {
	need trace-cmd
	need_library ZSTD
	local form
	for form in '-v 6 -l' '-v 6 -4 -b' '-v 7 -z zstd'; do
		# shellcheck disable=SC2086 # several options
		synthesize $form >trace.dat
		trace-cmd report -R trace.dat >raw.txt
		assert_same_analyses raw.txt trace.dat threads cpus memory
	done
}

@test "a function graph is named by the symbols inside, as its text is by --kallsyms" {
	synthesize -g -v 7 -4 -b >graph.dat
	synthesize -g >graph.txt
	for i in {0..16}; do printf '%x T function_%d\n' $((0x40001000 + i * 256)) "$i"; done >kallsyms
	cgreport --butterfly --format csv graph.dat >binary.csv
	cgreport --butterfly --format csv --kallsyms kallsyms graph.txt | cmp - binary.csv
	assert_contains "$(<binary.csv)" function_0,function_2,
	assert_equal "$(summary graph.dat .calls)" "$(grep -c funcgraph_entry graph.txt)"
}

@test "a cut file gives the events before the cut, and its offset" {
	local form size least most
	# Where a chunk ends depends on the version of zlib.
	for form in '11945 11945 -v 6' '11946 11946 -v 7' '10800 12000 -v 7 -z zlib'; do
		read -r least most form <<<"$form"
		# shellcheck disable=SC2086 # several options
		synthesize -n 20000 $form >whole.dat
		size=$(($(stat -c %s whole.dat) * 6 / 10))
		head -c $size whole.dat >cut.dat
		run -0 --separate-stderr summary cut.dat '[.events[]] | add'
		assert_between "$output" "$least" "$most"
		assert_contains "$stderr" "offset $size"
		assert_equal "$(ask cut.dat threads '[.complete, ([.threads[].blocked_ns] | add)]' 2>/dev/null)" '[false,0]'
		head -c 300 whole.dat >cut.dat
		run -1 cgreport cut.dat
		assert_matches "$output" 'cut or damaged in its .*, near offset [0-9]+ of 300'
	done
}

@test "a damaged page or chunk costs only its own events" {
	synthesize -n 20000 -v 6 >plain.dat
	overwrite plain.dat $((4096 * 20))
	run -0 --separate-stderr summary plain.dat '[.events[]] | add'
	assert_equal "$output" $((20007 - 97))
	assert_contains "$stderr" "CPU 0's data is damaged, at offset $((4096 * 20))"

	synthesize -n 20000 -v 7 -z zlib >packed.dat
	overwrite packed.dat 4500
	run -0 --separate-stderr summary packed.dat '[.events[]] | add'
	assert_equal "$output" $((20007 - 925))
	assert_contains "$stderr" "CPU 0's data is damaged, at offset 4096"
}

@test "a newer version, and a section that claims gigabytes, are refused" {
	printf '\x17\x08\x44tracing8\0\0\x08\0\x10\0\0' >newer.dat
	run -1 cgreport newer.dat
	assert_contains "$output" "version '8'"
	synthesize -v 7 -z zlib >bomb.dat
	overwrite bomb.dat 52
	run -1 cgreport bomb.dat
	assert_contains "$output" 'damaged in its header'
}
