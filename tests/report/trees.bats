#!/usr/bin/env bats
# What the trees of every view say is true, however functions recur.
load helpers

# random_stacks SEED: folded stacks that wander through a few functions, each with a few callees.
random_stacks() {
	awk -v seed="$1" '
		function draw(limit) { seed = seed * 16807 % 2147483647; return seed % limit }
		BEGIN {
			functions = 3 + draw(8)
			for (f = 0; f < functions; f++)
				for (c = 0; c < 3; c++) callee[f, c] = draw(functions)
			for (stack = 3 + draw(25); stack--;) {
				text = "main;f" (f = draw(2))
				for (depth = draw(12); depth--;) text = text ";f" (f = callee[f, draw(5) % 3])
				print text, 1 + draw(30) * draw(30)
			}
		}'
}

# check_trees AWK_SETTING OPTION...: over the stacks of many seeds.
check_trees() {
	local seed result edges=0
	for seed in {1..15}; do
		random_stacks "$seed" >stacks
		cgreport "${@:2}" stacks >report
		result=$(awk -v "$1" -f "$BATS_TEST_DIRNAME/check_trees.awk" stacks report)
		[[ $result =~ ^([0-9]+)\ edges$ ]] || fail "seed $seed, ${*:2}: $result"$'\n'"$(<report)"
		edges=$((edges + BASH_REMATCH[1]))
	done
	((edges > 100)) || fail "${*:2} drew only $edges edges"
}

@test "trees of callees have real edges, and children weigh no more than their parent" {
	check_trees upward=0 --stdio
	check_trees upward=0 --percent-limit 0
	check_trees upward=0 -G
	check_trees upward=0 -g graph,0,caller
	check_trees fractal=1 -g fractal,0,caller
}

@test "so do trees of callers" {
	check_trees upward=1 --no-children
	check_trees upward=1 -g graph,0,callee
}

@test "the butterfly has exactly the calls of the stacks, each with the samples that hold it" {
	local seed
	for seed in {1..15}; do
		random_stacks "$seed" >stacks
		assert_equal "$(cgreport --butterfly --format csv stacks | tail -n +2 | sort)" "$(awk '{
			for (i = split($1, frames, ";"); i > 1; i--) {
				edge = frames[i - 1] "," frames[i]
				if (line[edge] != NR) weight[edge] += $2
				line[edge] = NR
			}
		} END { for (edge in weight) print edge "," weight[edge] }' stacks | sort)"
	done
}

@test "what a dispatcher calls stands below the function that used it" {
	printf '%s\n' 'main;call;apply;a;call;apply;b 90' 'main;call;apply;a;call;apply;c 10' >stacks
	assert_equal "$(body stacks | sed -n '3,/--c$/p' | tr '\n' ' ')" \
		"---main call apply a call apply |--90.00%--b --10.00%--c "
	assert_equal "$(body -G --symbols main stacks | tail -n +3 | tr '\n' ' ')" \
		"---main call apply a call apply |--90.00%--b --10.00%--c "
	assert_equal "$(body --no-children --symbols c stacks | tail -n +3 | tr '\n' ' ')" \
		"---c apply call a apply call main "
}

@test "a loop is drawn once, however often it repeats" {
	printf '%s\n' 'main;call;a;call;a;call;a;call;b 60' 'main;call;a;call;b 30' 'main;call;a;call;a;a;a 10' >stacks
	assert_equal "$(body stacks | sed -n '3,/^b$/p' | tr '\n' ' ')" \
		"---main call a (recursive) --90.00%--call b "
}

@test "a default tree of callers starts at its row's function, and not in the code inlined there" {
	make_data cg.data <<-'END'
	6 main;run#main.c:1;count#main.c:9_[i];find#/usr/include/map.h:3_[i]
	4 main;run#main.c:1;count#main.c:9_[i];less#/usr/include/map.h:7_[i]
	END
	assert_text "$(body --no-children)" <<-'END'
	100.00% prog prog [.] count (inlined)
	|
	---count (inlined)
	run
	main
	END
	assert_contains "$(body --no-children -g)" "--60.00%--find (inlined)"
}
