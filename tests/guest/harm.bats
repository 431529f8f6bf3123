#!/usr/bin/env bats
# No sampler may change what a program does on ARM: the trials of tests/record/harm.bats.
# guests: arm64 armhf
# short: armhf
# shellcheck disable=SC2154 # guest_result sets output
load guest
load ../record/harm

setup_file() {
	guest_prepare
	build_harm "$TRIPLET-gcc" "$(guest_sysroot)"
	guest_is_short || ! command -v go >/dev/null || GOARCH=${ARCH%hf} build_go busy-go
	guest_cc "$SOURCE/tests/record/programs/as_nobody.c" -o bin/as_nobody
	{
		echo 'preload deep --sampler preload'
		echo 'held deep --sampler perf -F 199'
		guest_is_short || printf '%s\n' 'perf shallow --sampler perf -F 199' \
			'perf_waits shallow --sampler perf -F 199 --off-cpu' \
			'preload_waits shallow --sampler preload --off-cpu'
	} >ways
	if guest_is_short; then echo as_nobody; else echo env as_nobody; fi >runners
	guest_boot <<-'END'
		# Debian forbids perf events to users. The shared folder allows no set-user-ID.
		sysctl -qw kernel.perf_event_paranoid=2 kernel.perf_cpu_time_max_percent=0
		mkdir -m 777 /work
		cp -r harm everything busy-* jail /work
		chmod 4755 /work/busy-set-id
		inside() { (cd /work && CGPROF_CACHE_SIZE=0 "$@" </dev/null); }
		kill_during() {
			$runner cgrec -q -o killed-$runner.data "$@" -- ./harm deep 1500 &
			sleep $((RANDOM % 3)).$((RANDOM % 10))
			kill -9 $!
		}
		for runner in $(cat runners); do
			step plain-$runner inside $runner ./everything deep 0
			while read -r name depth options; do
				step $name-$runner inside $runner cgrec -q -o $name-$runner.data $options -- \
					./everything $depth 1500
				cp /work/$name-$runner.data .
				inside kill_during $options 2>&1 | sed '/^cgrec: /d' >killed-$name-$runner.out
			done <ways
		done
	END
}

@test "each sampler leaves the trials and the tools as they are, for root and for a user" {
	local runner name
	for runner in $(<"$GUEST/runners"); do
		assert_trials_pass "$GUEST/plain-$runner.out"
		while read -r name _; do
			guest_result "$name-$runner"
			diff -u "$GUEST/plain-$runner.out" "$GUEST/$name-$runner.out"
			guest_fold "$name-$runner" --ignore 'not sampled'
			# A count, since the trials end by the clock while the tools take what they need.
			assert_between "$(awk '/^harm;/ { n += $NF } END { print n + 0 }' "$name-$runner.folded")" 30 1e9
		done <"$GUEST/ways"
	done
}

@test "the trials end as usual, at whatever moment cgrec is killed" {
	sed '/^harm: /,$d' "$GUEST/plain-as_nobody.out" >plain
	for killed in "$GUEST"/killed-*.out; do
		# If cgrec dies before the command's start, that never comes.
		[[ ! -s $killed ]] || diff -u plain "$killed"
	done
}
