# What the tests of names share.
# shellcheck disable=SC2034 # the variables are for the tests
# shellcheck source=tests/support/common.bash
source "${BASH_SOURCE[0]%/*}/../support/common.bash"

PROGRAMS=$SOURCE/tests/image/programs
CHAIN=';main;outer;first_\[i\];second_\[i\];leaf'

# Each test has a cache of its own, since they look into it and empty it.
setup() {
	common_setup
	export CGPROF_CACHE=$BATS_TEST_TMPDIR/cache
}

# build_chain OUTPUT [FLAG]...
build_chain() { cc -O2 -g "$PROGRAMS/chain.c" -o "$@"; }

# split_debug PROGRAM DEBUG-FILE
split_debug() {
	objcopy --only-keep-debug "$1" "$2"
	strip "$1"
}

record() { cgrec -q -F 2000 "$@"; }

# fold [OPTION]...: into the file "folded".
fold() { cgreport --format=folded "$@" >folded; }

# assert_named [OPTION]...: the report shows chain.c's functions, the inlined ones too.
assert_named() { fold "$@" && assert_share folded "$CHAIN" 50; }

# assert_unnamed [OPTION]...: whole names only, since the kernel has some that hold "leaf".
assert_unnamed() { fold "$@" && assert_share folded ';(outer|leaf|new_leaf)(;|$)' 0 0; }

need_x86_64() { [[ $(uname -m) == x86_64 ]] || skip "the code is for x86-64"; }

name_addresses() { "$BUILD/tests/image/name_addresses" "$@"; }

address_of() { nm "$1" | sed -nE "s/^0*([0-9a-f]+) . $2\$/\1/p"; }
