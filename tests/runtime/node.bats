#!/usr/bin/env bats
# JavaScript's functions in cgrec's stacks. NODE picks the runtime; see run-versions.
load ../support/common
load stacks

NODE=${NODE:-node}
PROGRAMS=$SOURCE/tests/runtime/programs

setup_file() {
	cc -O1 -shared -fPIC "$PROGRAMS/addon.c" -o "$BATS_FILE_TMPDIR/addon.node"
}

setup() {
	common_setup
	need "$NODE"
	cp "$PROGRAMS/server.mjs" "$BATS_FILE_TMPDIR/addon.node" .
}

teardown() { touch stop; }

# Inlined functions are among them, and look like the others.
fold_functions() {
	cgreport -q --format folded "$@" | sed 's/_\[i\]//g' >folded
}

# assert_true_stacks RUNNER NODE-OPTION...
assert_true_stacks() {
	cp "$PROGRAMS/points.cjs" .
	"$1" cgrec -q -F 2000 -- "$NODE" --allow-natives-syntax --expose-gc "${@:2}" points.cjs 10 32
	cgreport -q --format script -o script
	run -0 python3 "$PROGRAMS/check_points_js.py" <script
	assert_matches "$output" '^wrong: 0'
	assert_contains "$output" 'inlined: at_collected at_maglev at_maglev_given_up at_turbofan at_turbofan_given_up'
	assert_between "$(sed -n 's/^called: //p' <<<"$output")" 100 1e9
}

@test "stacks are those that V8 itself sees, while code is given up, freed and replaced" {
	assert_true_stacks env
	assert_contains "$output" $'unseen:\nkinds: 19\n'
	assert_between "${output##*churned: }" 10 1e9
}

@test "so they are for an ordinary user, while each collection moves and flushes code" {
	need_root
	assert_true_stacks as_user --compact-on-every-full-gc --stress-flush-code
}

@test "the shared case has its shares" {
	need_shared
	local case=$SHARED/runtimes/node least most pattern
	cp "$case/main.js" .
	NODE=$NODE "$case/build.sh"
	cgrec -q -- ./run
	cgreport -q --format folded -o folded
	while IFS=$'\t' read -r least most pattern; do
		assert_share folded "$pattern" "$least" "$most"
	done <"$case/expect"
}

@test "an addon stands between its caller and its callback, and a module's source is annotated" {
	mkdir 'a b'
	mv server.mjs addon.node 'a b'
	cgrec -q -- "$NODE" 'a b/server.mjs' 0.3
	fold_functions
	sed -i '/;serve;/!d' folded
	assert_share folded ';serve;work;.*addon_call;addon_work' 3
	assert_share folded ';serve;work;.*addon_call;napi_call_function;.*;callback(;|$)' 10
	assert_share folded 'Builtins_(Interpreter|JSEntry|CEntry)|;callback;.*addon' 0 0
	run -0 cgreport --annotate callback --format json
	assert_equal "$(jq '.rows | max_by(.self_period).line' <<<"$output")" 10
	run -0 cgreport --stdio --annotate callback
	assert_contains "$output" 'the hot line'
	run -0 cgreport -q --stdio -g none --symbols callback
	assert_matches "$output" 'server\.mjs +\[\.\] callback'
}

@test "a module's query and a data URL's text are not recorded" {
	cat >urls.mjs <<-'END'
		import { writeFileSync } from 'node:fs';
		const text = `export function spin() { // hunter2
			for (const { user } = process.cpuUsage(); process.cpuUsage().user < user + 1e5;);
		}`;
		writeFileSync('spin.mjs', text);
		(await import('data:text/javascript,' + encodeURIComponent(text))).spin();
		(await import('./spin.mjs?password=hunter2')).spin();
	END
	cgrec -q -- "$NODE" urls.mjs
	run -0 cgreport -q --format script
	assert_contains "$output" '(data:)'
	assert_contains "$output" '/spin.mjs)'
	assert_lacks "$output" hunter2
}

@test "an ordinary user attaches after a collection, and waits have their functions" {
	# shellcheck disable=SC2016 # for the inner shell
	as_user sh -c '"$1" --expose-gc server.mjs 60 & until [ -e started ]; do sleep 0.05; done
		exec cgrec -q --off-cpu -p $!' - "$NODE" 3>&- &
	wait_until has_samples_of 50 ';serve;.*;callback'
	wait_until has_waits
	touch stop
	wait $!
}

has_waits() {
	fold_functions --event off-cpu --idle 2>/dev/null && grep -q ';serve;rest;.*Futex' folded
}

@test "the time of functions that Maglev has inlined is their own" {
	[[ $("$NODE" -p process.config.variables.v8_enable_maglev) == 1 ]] || skip "this node has no Maglev"
	cat >loops.js <<-'END'
		function first(n) { let x = 0; for (let i = 0; i < n; i++) x = (x + i) % 1000; return x; }
		function second(n) { let x = 0; for (let i = 0; i < n; i++) x = (x + i) % 1000; return x; }
		function both(n) {
			let x = first(n);
			for (let i = 0; i < n; i++) x = (x + i) % 1000;
			return x + second(2 * n);
		}
		[both, first, second].forEach(f => %PrepareFunctionForOptimization(f));
		for (let i = 0; i < 5; i++) both(3);
		%OptimizeMaglevOnNextCall(both);
		while (process.cpuUsage().user < 400000) both(100000);
	END
	cgrec -q -F 2000 -- "$NODE" --allow-natives-syntax --maglev --no-turbofan loops.js
	cgreport -q --format folded | grep ';both' >folded
	assert_share folded ';both;first_\[i\]( |;|$)' 15 35
	assert_share folded ';both;second_\[i\]( |;|$)' 38 62
}

@test "a stripped node has its functions and builtins too" {
	need strip
	local program
	program=$("$NODE" -p process.execPath)
	if ldd "$program" | grep -q libnode; then skip "this node is a library"; fi
	strip -o node "$program"
	CGPROF_CACHE_SIZE=0 cgrec -q -- ./node -e 'function order(list) { return list.sort((a, b) => a - b); }
		while (process.cpuUsage().user < 250000) order(Array.from({ length: 5000 }, Math.random));'
	fold_functions
	assert_share folded ';order;Builtins_ArrayPrototypeSort;.*Builtins_SortCompareUserFn' 10
}

@test "--no-runtimes gives native frames" {
	cgrec -q --no-runtimes -- "$NODE" server.mjs 0.1
	assert_between "$(samples_of addon_call)" 1 1e9
	assert_share folded ';(serve|callback)[; ]' 0 0
}

@test "an unknown version gives native frames and the cause" {
	cat >node.c <<-'END'
		int v8dbg_type_SharedFunctionInfo__TYPE = 1, _ZN2v88internal7Version6major_E = 99;
		int main(void) { for (volatile int i = 0; i < 30000000; i++) continue; }
	END
	cc -rdynamic node.c -o impostor
	cgrec -q -- ./impostor
	run -0 cgreport --stdio -g none
	assert_contains "$output" 'V8 99.0 are not shown, since its version is not known; use Node.js 18,'
}
