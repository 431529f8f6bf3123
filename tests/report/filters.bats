#!/usr/bin/env bats
# Filters, events and merging.
# shellcheck disable=SC2154 # run sets stderr
load helpers

total() { folded "$@" | awk '{ sum += $NF } END { print sum + 0 }'; }

@test "each filter keeps the same samples in every view" {
	need jq
	make_example
	while read -r expected filter; do
		read -ra filter <<<"$filter"
		assert_equal "$(total "${filter[@]}") ${filter[*]}" "$expected ${filter[*]}"
		assert_equal "$(cgreport --summary --format json "${filter[@]}" | jq .samples)" "$expected"
		assert_equal "$(cgreport --format json --no-children "${filter[@]}" |
			jq '[.rows[].self_samples] | add')" "$expected"
		assert_contains "$(cgreport --butterfly --format csv "${filter[@]}")" "_start,main,$expected"
	done <<-END
	40 --comms worker,other
	25 --dsos libc.so.6
	60 --symbols parse,next_token
	80 --pid 10
	40 --tid 11,20
	40 --cpu 1-3
	10 --time 100.050,100.059
	20 --time +80ms,
	50 --time 0%-50%
	25 --time 25%/4
	65 --focus ^parse$
	35 --ignore ^pars
	5 --focus parse --ignore token --cpu 1
	END
}

@test "as in perf, filters by name keep the whole as 100% and rows keep their callees" {
	make_example
	assert_equal "$(body -g none -s symbol --symbols parse)" "65.00% 10.00% [.] parse"
	assert_equal "$(body -g none -s comm --no-children --comms worker)" "20.00% worker"
	assert_equal "$(body -g none -s comm --no-children --comms worker --percentage relative)" \
		"100.00% worker"
}

@test "a name that matches nothing gets the nearest one" {
	make_example
	for case in "--symbols prase parse" "--comms wroker worker" "--dsos libc.so libc.so.6" \
		"--focus memcyp memcpy"; do
		read -r option typed meant <<<"$case"
		run -0 --separate-stderr folded "$option" "$typed"
		assert_equal "$output" ""
		assert_contains "$stderr" "did you mean '$meant'?"
	done
	assert_contains "$(cgreport --time 1,2)" "times are from 100.000000 to 100.099000"
}

@test "names can come from a file, whatever its line ends" {
	make_example
	printf '\xef\xbb\xbf# hot ones\r\nparse\r\n\r\nmemcpy' >names
	assert_equal "$(total --symbols file://names)" 35
}

@test "C++ functions go by their short names too" {
	make_data cg.data <<<'3 main;_ZN2ns3fooIiEEvT_i'
	assert_equal "$(folded --symbols ns::foo)" "prog;main;void ns::foo<int>(int, int) 3"
	assert_equal "$(total --symbols 'void ns::foo<int>(int, int),main')" 3
	assert_equal "$(folded --short-names)" "prog;main;ns::foo 3"
	assert_equal "$(folded --no-demangle)" "prog;main;_ZN2ns3fooIiEEvT_i 3"
}

@test "borrowed callers show only with --stitch, and never make a stack whole" {
	make_data cg.data <<-END
	set stitched 2
	4 main;outer;inner;leaf
	END
	assert_contains "$(cgreport)" "0.00% whole, 100.00% cut"
	assert_equal "$(folded)" "prog;[cut];inner;leaf 4"
	assert_equal "$(folded --no-stitch)" "prog;[cut];inner;leaf 4"
	assert_contains "$(cgreport --stitch)" "0.00% whole, 100.00% stitched"
	assert_equal "$(folded --stitch)" "prog;main;outer;inner;leaf 4"
	cgreport --pack -o packed.data
	assert_equal "$(folded --stitch packed.data)" "prog;[cut];inner;leaf 4"
	assert_equal "$("$BUILD/tests/libsample/weigh" cg.data)" "4 samples, 0.0% whole, 8 frames, 0 not sampled"
}

@test "events are never added together" {
	make_data cg.data <<-END
	counter 0 0 cycles:u
	3 main;compute
	counter 0 0 cache-misses
	7 main;fetch
	END
	run -0 cgreport
	assert_contains "$output" "Samples: 3  of event 'cycles:u'"
	assert_contains "$output" "Samples: 7  of event 'cache-misses'"
	run -0 --separate-stderr folded
	assert_equal "$output" "prog;main;compute 3"
	assert_contains "$stderr" "--event picks another"
	assert_equal "$(total --event cache-misses)" 7
	assert_equal "$(total --event cycles)" 3
	run -1 folded --event cache-mises
	assert_contains "$output" "did you mean 'cache-misses'?"
	run -1 folded --event off-cpu
	assert_contains "$output" "cgrec --off-cpu"
}

@test "wall time is running plus waiting, in microseconds, also beside cycles" {
	for counter in "1 cpu-clock" "0 cycles"; do
		make_data cg.data <<-END
		counter 0 $counter
		30 main;compute
		counter 3 1 off-cpu
		set period 35000000
		2 main;nap
		END
		assert_equal "$(folded --event off-cpu)" "prog;main;nap 70000"
		assert_equal "$(folded --event wall | xargs)" "prog;main;compute 30000 prog;main;nap 70000"
		assert_contains "$(cgreport --event wall)" "Running: 30.0 ms; waiting: 70.0 ms"
	done
}

@test "idle time stands apart, but interrupts on an idle CPU are work" {
	make_data cg.data <<-END
	number whole-system 1
	fact sampler perf
	15 main
	task 0 0 swapper
	80 do_idle_[k];default_idle_[k]
	5 do_idle_[k];__do_softirq_[k];net_rx_action_[k]
	END
	assert_contains "$(cgreport)" "# Idle: 80.00%"
	assert_equal "$(body --no-children -g none -s comm | xargs)" "75.00% prog 25.00% swapper"
	assert_equal "$(body --no-children -g none -s comm --idle | xargs)" "85.00% swapper 15.00% prog"
	assert_matches "$(cgreport --summary --format json)" '"samples": 100,.*"whole": 100,'
}

@test "files merge by function, and keep their hosts" {
	make_example a.data
	printf 'fact host beta\n25 _start;main;parse;next_token\n' | make_data b.data
	assert_contains "$(folded a.data -i b.data)" "prog;_start;main;parse;next_token 75"
	assert_contains "$(cgreport a.data b.data)" "Merged from 2 files of 2 hosts"
	assert_equal "$(body --no-children -g none -s host a.data - <b.data | xargs)" "80.00% alpha 20.00% beta"
}

@test "among many hosts the page keeps commands, and neither threads nor times" {
	need jq
	for host in {10..29}; do
		printf 'fact host h%d\ntask %d %d prog\n30 main;work\n' "$host"{,,} | make_data "$host.data"
	done
	shape() {
		cgreport --format html "$@" | sed -n '/^{"title"/p' |
			jq -c '.profile | [(.threads | length - 1), (.events[0] | .bars > 0, (.entries.weight | add))]'
	}
	assert_equal "$(shape 1?.data)" '[10,true,300]'
	assert_equal "$(shape [12]?.data)" '[1,false,600]'
	assert_equal "$(shape [12]?.data -s tid)" '[20,false,600]'
}

@test "--pack applies filters and merges" {
	make_example a.data
	cgreport --pack -o b.data --focus emit a.data a.data
	assert_equal "$(folded b.data)" "$(folded --focus emit a.data a.data)"
	assert_equal "$(total b.data)" 70
}

@test "a C++ function goes by every name that we or perf show for it" {
	make_data cg.data <<-'END'
	3 main;_ZNK3BoxIilEltERKS0_.isra.0
	2 main
	1 main;other
	END
	for name in 'Box<int, long>::operator<(Box<int, long> const&) const' 'Box<int, long>::operator<' 'Box::operator<'; do
		assert_equal "$(folded --symbols "$name,main" | awk '{ print $NF }' | xargs)" "2 3"
		assert_contains "$(cgreport --annotate "$name")" "(3 samples)"
	done
}
