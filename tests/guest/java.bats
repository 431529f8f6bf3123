#!/usr/bin/env bats
# Java on each architecture that is read, and while the whole system is recorded.
# guests: arm64 amd64
load guest

setup_file() {
	guest_prepare
	javac --release 11 -d . "$SOURCE"/tests/runtime/programs/{Points,Worker}.java
	guest_boot --package openjdk-17-jre-headless <<-'END'
		java="$(echo /usr/lib/jvm/java-17-*/bin/java) -XX:+UseSerialGC -XX:-UseCompressedOops"
		step points cgrec -q -F 199 -o /tmp/points.data -- $java -XX:+UnlockDiagnosticVMOptions \
			-XX:+ShowHiddenFrames -Xbatch -XX:CompileThresholdScaling=0.1 Points 6
		$java Worker 100000 &
		while [ ! -e started ]; do sleep 0.3; done
		step all cgrec -q -a -F 199 -o /tmp/all.data -- sleep 8
		touch stop
		cp /tmp/*.data .
	END
}

@test "stacks are those that the JVM itself sees" {
	guest_result points
	cgreport -q --format script -o script "$GUEST/points.data"
	run -0 python3 "$SOURCE/tests/runtime/programs/check_java_points.py" "$GUEST/points.out" <script
	assert_matches "$output" '^wrong: 0'
	assert_between "$(sed -n 's/^whole: //p' <<<"$output")" 20 1e9
}

@test "a JVM that already runs is named under -a" {
	guest_result all
	cgreport -q --comm java --percentage relative --format folded -o folded "$GUEST/all.data"
	assert_share folded ';Worker\.main;Worker\.compute[^;]*;Worker.Mixer\.mix' 20
}
