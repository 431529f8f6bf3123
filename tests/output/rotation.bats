#!/usr/bin/env bats
# --max-size, --rotate, --keep and --on-rotate.
# shellcheck disable=SC2154 # run sets $stderr
load output

@test "--max-size is never passed, and the file is complete" {
	local mode
	for mode in auto dwarf; do
		run -0 cgrec --max-size 20K --call-graph "$mode" -- ./worker 3000
		assert_contains "$output" --max-size
		assert_between "$(stat -c %s cg.data)" 12000 20480
		assert_equal "$(samples_in cg.data)" "$(samples_said "$output")"
		run -0 --separate-stderr cgreport --summary
		assert_equal "$stderr" ''
	done
}

@test "a --max-size that holds no sample is explained, even under -q" {
	# The environment is in each stack dump, and this one does not compress.
	local padding
	padding=$(head -c 8000 /dev/urandom | base64 -w0)
	run -0 env PADDING="$padding" cgrec -q --max-size 4K --call-graph dwarf --raw-dumps -e cpu-clock:u -- ./worker 300
	assert_equal "$(samples_in cg.data)" 0
	assert_contains "$output" 'no sample fits within --max-size'
}

@test "rotated files stand alone, and together hold exactly the samples taken" {
	local mode file taken sum
	for mode in auto dwarf; do
		run -0 cgrec -o "$mode" --rotate 0.2 --call-graph "$mode" -- ./worker 900
		taken=$(samples_said "$output") sum=0
		[[ -e $mode.002 ]]
		for file in "$mode".*; do
			((sum += $(samples_in "$file"))) || true
			run -0 --separate-stderr cgreport --summary --format json "$file"
			assert_equal "$stderr" ''
			assert_equal "$(jq -r .arch <<<"$output")" "$(cgreport --summary --format json "$mode.000" | jq -r .arch)"
		done
		assert_equal "$sum" "$taken"
		assert_between "$taken" 700 1100
		cgreport --format folded --ignore 'not sampled' "$mode.001" "$mode.002" >folded
		assert_share folded '^worker;_start;.*main' 98
	done
}

@test "with --rotate, --max-size starts the next file and loses nothing" {
	run -0 cgrec --rotate 100 --max-size 24K -- ./worker 2200
	assert_equal "$(samples_in cg.data.*)" "$(samples_said "$output")"
	assert_between "$(samples_said "$output")" 1900 2600
	[[ -e cg.data.001 ]]
	assert_equal "$(find . -name 'cg.data.*' -size +24576c)" ''
}

@test "--keep leaves the newest files, numbers on from an earlier run, and spares other files" {
	echo notes >cg.data.001
	cgrec -q --rotate 100 -- true
	[[ -e cg.data.002 ]]
	cgrec -q --rotate 0.1 --keep 2 -- sleep 1
	local files=(cg.data.*)
	assert_equal "${#files[@]}" 3
	assert_equal "$(<cg.data.001)" notes
	assert_between "${files[1]##*.}" 4 20
}

@test "--on-rotate gets each finished file as one word, with no shell" {
	printf '#!/bin/sh\ncgreport --summary "$1" >/dev/null 2>>problems && echo "$#:$1" >>handed\n' >hook
	chmod +x hook
	cgrec -q -o 'a b;$(touch injected)' --rotate 0.2 --on-rotate ./hook -- ./worker 500
	local files=(a\ b*)
	wait_until grep -qF "${files[-1]}" handed
	assert_equal "$(sort handed)" "$(printf '1:%s\n' "${files[@]}")"
	[[ ! -s problems && ! -e injected ]]
}

@test "a hook that hangs or fails costs no sample" {
	printf '#!/bin/sh\ncase $1 in *.000) exit 7 ;; esac\nexec >&- 2>&- 3>&-\nuntil [ -e stop ] || [ ! -e hook ]; do sleep 0.05; done\n' >hook
	chmod +x hook
	run -0 cgrec --rotate 0.2 --on-rotate ./hook -- ./worker 700
	assert_contains "$output" 'failed for cg.data.000 (exit status 7)'
	assert_between "$(samples_in cg.data.*)" 550 900
}

# A hook that reads its file only once there is one named "go".
write_late_hook() {
	cat >hook <<-'END'
		#!/bin/sh
		exec >&- 2>&- 3>&-
		until [ -e go ] || [ ! -e hook ]; do sleep 0.2; done
		if [ -e "$1" ]; then echo "$1" >>found; else echo "$1" >>gone; fi
	END
	chmod +x hook
}

@test "--keep deletes a file only after its hook has ended, and no file misses its turn" {
	write_late_hook
	run -0 cgrec -q --rotate 0.1 --keep 1 --on-rotate ./hook -- \
		sh -c 'until [ -e cg.data.035 ]; do sleep 0.1; done; touch go
			while [ -e cg.data.000 ] || [ -e cg.data.034 ]; do sleep 0.1; done'
	assert_contains "$output" 'more files than --keep allows'
	[[ ! -e gone ]]
	assert_equal "$(sort found | head -n 35)" "$(seq -f cg.data.%03g 0 34)"
}

@test "--keep spares a file whose hook an earlier recorder left running" {
	write_late_hook
	cgrec -q --rotate 100 --on-rotate ./hook -- true
	cgrec -q --rotate 100 --keep 1 -- true
	touch go
	wait_until test -e found
	is_pruned() { cgrec -q --rotate 100 --keep 1 -- true && [[ ! -e cg.data.000 ]]; }
	wait_until is_pruned
}

@test "options that make no sense are refused with the remedy" {
	run -125 cgrec --keep 3 -- true
	assert_contains "$output" 'add --rotate'
	run -125 cgrec --rotate 1 -o /dev/null -- true
	assert_contains "$output" 'need a file'
	run -125 cgrec --rotate 1 --on-rotate 'gzip -9' -- true
	assert_contains "$output" 'without arguments'
	run -125 cgrec --max-size 100 -- true
	assert_contains "$output" '4K or more'
}
