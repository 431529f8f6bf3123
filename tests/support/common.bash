# What every bats file loads. A test starts in an empty folder of its own, with the built programs
# first on PATH. A file with a setup() of its own calls common_setup from it.
# shellcheck disable=SC2034 # the variables are for the tests
bats_require_minimum_version 1.5.0

SOURCE=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=${CGPROF_BUILD:-$SOURCE/build}
SHARED=${CGPROF_SHARED:-$SOURCE/../shared}
PATH=$BUILD:$PATH

common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# One cache for a file's tests, and never the user's.
	export CGPROF_CACHE=$BATS_FILE_TMPDIR/cache
	unset DEBUGINFOD_URLS NO_COLOR SUDO_UID SUDO_GID
	# perf reads its standard input, rather than perf.data, if that is a pipe.
	exec </dev/null
}

setup() { common_setup; }

fail() {
	echo "$*" >&2
	return 1
}

# missing_tool REASON: skips the test, or fails it where CGPROF_REQUIRE_TOOLS is set, as in CI.
missing_tool() {
	[[ -n ${CGPROF_REQUIRE_TOOLS:-} ]] || skip "$1"
	fail "$1"
}

# need PROGRAM...
need() {
	local program
	for program; do
		command -v "$program" >/dev/null || missing_tool "$program is not installed" || return
	done
}

# Debian's perf is a wrapper that may find no program, and a container may forbid perf events.
need_perf() {
	need perf || return
	perf stat -e cpu-clock:u true &>/dev/null || missing_tool "perf cannot open events here"
}

need_shared() { [[ -d $SHARED ]] || skip "the shared material is not in $SHARED"; }

need_root() { ((EUID == 0)) || skip "needs root"; }

# need_library NAME: as in config.h's HAVE_NAME.
need_library() { grep -q "define HAVE_$1 1" "$BUILD/config.h" || missing_tool "built without $1"; }

# The sanitizers reserve terabytes of address space, and distort time and memory.
has_sanitizers() { grep -q '^CFLAGS = .*-fsanitize' "$BUILD/Makefile"; }
need_no_sanitizers() { ! has_sanitizers || skip "built with sanitizers"; }

# assert_contains TEXT PART
assert_contains() { [[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"; }

# assert_lacks TEXT PART
assert_lacks() { [[ $1 != *"$2"* ]] || fail "'$2' is in: $1"; }

# assert_matches TEXT REGEX
assert_matches() { [[ $1 =~ $2 ]] || fail "/$2/ does not match: $1"; }

# assert_equal ACTUAL EXPECTED
assert_equal() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }

# assert_between NUMBER LEAST MOST
assert_between() {
	awk -v n="$1" -v least="$2" -v most="$3" \
		'BEGIN { exit !(n ~ /^-?[0-9.]+$/ && n + 0 >= least && n + 0 <= most) }' ||
		fail "'$1' is not between $2 and $3"
}

# folded_share FILE REGEX: the percentage of a folded file's weight whose stack matches.
folded_share() {
	PATTERN=$2 awk '
		{ count = $NF; sub(/ [0-9]+$/, ""); total += count }
		$0 ~ ENVIRON["PATTERN"] { hits += count }
		END { if (total) printf "%.2f\n", 100 * hits / total; else print "no samples" }' "$1"
}

# assert_share FILE REGEX LEAST [MOST]
assert_share() {
	assert_between "$(folded_share "$1" "$2")" "$3" "${4:-100}" && return
	echo "for /$2/; the heaviest stacks are:" >&2
	awk '{ print $NF, substr($0, 1, 400) }' "$1" | sort -rn | head >&2
	return 1
}

# as_user COMMAND...: runs without privilege in the current folder. Under root that is as nobody,
# with copies of the programs, since the build folder may be private.
as_user() {
	((EUID == 0)) || { "$@"; return; }
	local copies=$BATS_FILE_TMPDIR/programs folder=$PWD
	mkdir -p "$copies"
	find "$BUILD" -maxdepth 1 -type f -perm -u+x \( -name 'cg*' -o -name '*.so' \) \
		-exec cp -u -t "$copies" {} +
	chmod a+rwx .
	for folder in "$PWD" "$copies"; do
		while [[ $folder == "$BATS_RUN_TMPDIR"* ]]; do
			chmod a+rx "$folder"
			folder=${folder%/*}
		done
	done
	setpriv --reuid="${TEST_UID:-65534}" --regid=65534 --clear-groups \
		env HOME="$PWD" CGPROF_CACHE="$PWD/user-cache" PATH="$copies:$PATH" "$@"
}

# assert_ends_with STATUS PID: of a background job.
assert_ends_with() {
	local status=0
	wait "$2" || status=$?
	assert_equal "$status" "$1"
}

# wait_until COMMAND...: until it succeeds, or fails after half a minute.
wait_until() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.05
	done
}
