# What the tests of probes and counts share, on this machine and in guests.
# shellcheck disable=SC2034 # the variable is for the tests
PROGRAMS=$SOURCE/tests/count/programs

# edges [CGREPORT-ARGUMENT]...: "caller,callee,count" for each edge.
edges() { cgreport --butterfly --format csv "$@" | tail -n +2; }

# hits SPEC REGEX [CGREPORT-ARGUMENT]...: how many hits of a probe have a matching stack.
hits() {
	cgreport --event "$1" --format folded "${@:3}" |
		PATTERN=$2 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }'
}

# assert_edge EDGES CALLER CALLEE COUNT: CALLER is a regular expression, and its edges are summed.
assert_edge() {
	local count
	count=$(awk -F, -v caller="^($2)\$" -v callee="$3" \
		'$1 ~ caller && $2 == callee { sum += $3 } END { print sum + 0 }' <<<"$1")
	[[ $count == "$4" ]] || fail "$2 -> $3 is $count, not $4, in: $1"
}

# assert_scene SCENE EDGES: judges a scene of programs/calls.c.
assert_scene() {
	case $1 in
	fib) assert_edge "$2" fib fib 21890 && assert_edge "$2" scene_fib fib 1 ;;
	threads) assert_edge "$2" repeat leaf 4000 && assert_edge "$2" '.*' repeat 4 ;;
	fork) assert_edge "$2" repeat leaf 3000 && assert_edge "$2" scene_fork repeat 3 ;;
	exec) assert_edge "$2" repeat leaf 2000 && assert_edge "$2" scene_repeat repeat 1 ;;
	crash | kill) assert_edge "$2" repeat leaf 1000 ;;
	longjmp)
		assert_edge "$2" scene_longjmp jump_out 500 &&
			assert_edge "$2" scene_longjmp jump_out_too 500 &&
			assert_edge "$2" jump_out leaf 500 && assert_edge "$2" scene_longjmp leaf 1
		;;
	*) fail "no scene $1" ;;
	esac
}

# Root would get uprobes, which are set on every CPU and so belong in guests.
record() { as_user cgrec "$@"; }

need_breakpoints() {
	[[ -d /sys/bus/event_source/devices/breakpoint ]] || skip "no hardware breakpoints"
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "users have no perf events"
	setarch -R true || skip "address randomisation cannot be turned off"
}

# start_waiting COMMAND...: adds the scene that waits. Sets $target to its pid, and $recorder to that
# of the cgrec that started it. The scene ends with the test, whose pipe it reads.
start_waiting() {
	mkfifo in out
	"$@" wait 100 <in >out 3>&- &
	waiting=$!
	exec 5>in 6<out
	read -r _ target recorder <&6
}

# step: lets the scene make its 400 calls.
step() { echo >&5 && read -r _ <&6; }

finish_waiting() { exec 5>&- && wait "$waiting"; }
