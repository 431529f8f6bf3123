# Builds the programs of the no-harm tests, for the host or for a guest.
HARM=$SOURCE/tests/record/programs/harm

# build_harm COMPILER SYSROOT: into the current folder.
build_harm() {
	local compiler=$1 sysroot=$2 loader
	# Lazy binding would itself overflow the tiny stacks.
	"$compiler" -O2 -D_GNU_SOURCE -pthread -Wl,-z,now "$HARM"/*.c -o harm -ldl -lutil
	cp "$HARM/everything" .
	"$compiler" -O2 -pthread "$HARM/tools/busy.c" -o busy-plain
	"$compiler" -O2 -pthread -static "$HARM/tools/busy.c" -o busy-static
	install -m 4755 busy-plain busy-set-id
	loader=$(readelf -l busy-plain | sed -n 's/.*interpreter: \(.*\)]/\1/p')
	install -D "$sysroot$loader" "jail$loader"
	install -D "$sysroot/lib/$("$compiler" -print-multiarch)/libc.so.6" jail/lib/libc.so.6
	cp busy-plain jail
}

# build_go NAME [OPTION]...
build_go() {
	GOCACHE=$BATS_FILE_TMPDIR/go GOPATH=$BATS_FILE_TMPDIR/gopath \
		go build "${@:2}" -o "$1" "$HARM/tools/busy.go"
}

# assert_trials_pass FILE: of a plain run, so that an equal run means something.
assert_trials_pass() {
	assert_between "$(grep -c ': ok$' "$1")" 45 200
	grep -qx 'harm: 0' "$1" || fail "$(grep -v ': ok$' "$1")"
}
