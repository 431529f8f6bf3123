#!/usr/bin/env bats
# The manual's commands that need root and the whole system.
# guests: amd64
load guest
load ../project/manual

setup_file() {
	local page name
	guest_prepare
	sed 's/: 60;/: 2;/' "$SOURCE/bench/workloads/qsort.c" >qsort.c
	guest_cc -O2 -g qsort.c -o qsort
	while read -r page; do
		name=$(page_name "$page")
		blocks_of "$page" 'sh guest' >"$name.sh"
		[[ -s $name.sh ]] || continue
		mkdir "$name" && cp qsort qsort.c "$name"
		echo "step $name sh -c 'cd $name && sh -ex ../$name.sh'"
	done < <(manual_pages) >steps
	# The static cgreport reads no tracepoints, so the pages get this machine's, with its libraries.
	mkdir host
	cp "$BUILD/cgreport" host
	ldd "$BUILD/cgreport" | awk '$2 == "=>" { print $3 } $1 ~ /^\// { print $1 }' | xargs cp -t host
	cat - steps <<-'END' | guest_boot
		cp -r host /
		printf '%s\n' '#!/bin/sh' 'exec /host/ld-* --library-path /host /host/cgreport "$@"' >/usr/local/bin/cgreport
		# Listing the modules through 9p would take half a minute.
		umount /lib/modules
	END
}

@test "the commands of every page run" {
	local name
	[[ -s $GUEST/steps ]]
	while read -r _ name _; do
		guest_result "$name"
	done <"$GUEST/steps"
}
