#!/usr/bin/env bats
# The manual's commands that need root and the whole system.
# guests: amd64
# short: amd64
load guest
load ../project/manual

setup_file() {
	local page name
	guest_prepare
	sed 's/: 60;/: 2;/' "$SOURCE/bench/workloads/qsort.c" >qsort.c
	guest_cc -O2 -g qsort.c -o qsort
	while read -r page; do
		name=$(basename "$page" .md)
		blocks_of "$page" 'sh guest' >"$name.sh"
		[[ -s $name.sh ]] || continue
		mkdir "$name" && cp qsort qsort.c "$name"
		echo "step $name sh -c 'cd $name && sh -ex ../$name.sh'"
	done < <(manual_pages) >steps
	guest_boot <steps
}

@test "the commands of every page run" {
	local name
	[[ -s $GUEST/steps ]]
	while read -r _ name _; do
		guest_result "$name"
	done <"$GUEST/steps"
}
