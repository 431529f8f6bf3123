# What the tests of --heap share.
load ../record/record

PROGRAMS=$SOURCE/tests/heap/programs

# build_allocate COMPILER OUTPUT [FLAG]...
build_allocate() {
	"$1" -O1 -g -w -D_GNU_SOURCE -pthread "$PROGRAMS/allocate.c" -o "$2" -ldl -lm "${@:3}"
}

setup_file() { build_allocate cc "$BATS_FILE_TMPDIR/allocate"; }

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/allocate" .
}

record_all() { cgrec -q --heap=1 -- "$@"; }

# assert_heap EVENT [REGEX AMOUNT]...: the stacks that match have exactly that much.
assert_heap() {
	# shellcheck disable=SC2086 # the event may come with options
	fold_stacks --event heap-$1
	local event=$1 at
	for at in $(seq 2 2 $#); do
		local next=$((at + 1))
		assert_equal "$event ${!at} $(folded_weight "${!at}")" "$event ${!at} ${!next}"
	done
}
