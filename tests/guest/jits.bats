#!/usr/bin/env bats
# Java and Node.js on each architecture that is read, and while the whole system is recorded.
# guests: arm64 amd64
load guest

GUEST_PACKAGES=(-p openjdk-17-jre-headless -p nodejs)

setup_file() {
	guest_prepare
	javac --release 11 -d . "$SOURCE"/tests/runtime/programs/{Points,Worker}.java
	cp "$SOURCE"/tests/runtime/programs/{points.cjs,server.mjs} .
	guest_cc -O1 -shared -fPIC "$SOURCE/tests/runtime/programs/addon.c" -o addon.node
	guest_boot "${GUEST_PACKAGES[@]}" <<-'END'
		java="$(echo /usr/lib/jvm/java-17-*/bin/java) -XX:+UseSerialGC -XX:-UseCompressedOops"
		step points cgrec -q -F 199 -o /tmp/points.data -- $java -XX:+UnlockDiagnosticVMOptions \
			-XX:+ShowHiddenFrames -Xbatch -XX:CompileThresholdScaling=0.1 Points 4
		$java Worker 100000 &
		while [ ! -e started ]; do sleep 0.3; done
		step all cgrec -q -a -F 49 -o /tmp/all.data -- sleep 15
		touch stop
		cp /tmp/*.data .
		wait
		rm started stop
		step points_js cgrec -q -F 199 -o /tmp/points_js.data -- \
			node --allow-natives-syntax --expose-gc points.cjs 100 8
		node server.mjs 600 &
		while [ ! -e started ]; do sleep 0.3; done
		step all_js cgrec -q -a -F 49 -o /tmp/all_js.data -- sleep 15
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

@test "stacks are those that V8 itself sees" {
	guest_result points_js
	cp "$GUEST/truth" .
	cgreport -q --format script -o script "$GUEST/points_js.data"
	run -0 python3 "$SOURCE/tests/runtime/programs/check_points_js.py" <script
	assert_matches "$output" '^wrong: 0'
	assert_contains "$output" $'unseen:\nkinds: 19\n'
	assert_contains "$output" 'at_turbofan at_turbofan_given_up'
}

@test "a Node.js that already runs is named under -a" {
	guest_result all_js
	guest_fold all_js -q --comm node --percentage relative
	assert_share all_js.folded ';serve(_\[i\])?;work(_\[i\])?;.*addon_call;.*;callback' 10
}
