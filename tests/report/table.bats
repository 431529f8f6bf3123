#!/usr/bin/env bats
# The overhead table and its trees.
load helpers

@test "the flat table has perf's layout" {
	make_example
	run -0 cgreport --stdio --no-children -g none -n
	assert_text "$output" <<-'END'
	# CPU: x86_64, host alpha
	# Total Lost Samples: 0
	#
	# Samples: 100  of event 'cpu-clock'
	# Event count (approx.): 100000000 (100 ms)
	# Stacks: 100.00% whole
	#
	# Overhead       Samples  Command  Shared Object      Symbol
	# ........  ............  .......  .................  ..............
	#
	    50.00%            50  prog     prog               [.] next_token
	    20.00%            20  worker   libc.so.6          [.] memcpy
	    15.00%            15  other    [kernel.kallsyms]  [k] ksys_write
	    10.00%            10  prog     prog               [.] parse
	     5.00%             5  other    libc.so.6          [.] memcpy
	END
}

@test "the default view folds start-up frames and draws each subtree once" {
	make_data cg.data <<-END
	50 _start;main;parse;next_token
	10 _start;main;parse
	30 _start;main;emit;copy;fault
	10 _start;main;parse;copy;fault
	END
	assert_text "$(cgreport -q)" <<-'END'
	   100.00%     0.00%  prog     prog           [.] main
	            |
	            ---main
	               |--70.00%--parse
	               |          |--50.00%--next_token
	               |           --10.00%--copy ...
	                --30.00%--emit
	                          copy ...

	    70.00%    10.00%  prog     prog           [.] parse
	    50.00%    50.00%  prog     prog           [.] next_token
	    40.00%     0.00%  prog     prog           [.] copy
	            called by emit (30.00%), parse (10.00%)
	            |
	            ---copy
	               fault

	    40.00%    40.00%  prog     prog           [.] fault
	    30.00%     0.00%  prog     prog           [.] emit
	END
}

@test "the default view draws no branch under a caller that never led to it" {
	make_data cg.data <<-END
	98 main;wait;syscall;do_wait
	2 main;fork;syscall;do_fork
	END
	assert_contains "$(body | xargs)" "wait | syscall ... --2.00%--fork syscall ..."
}

@test "recursion counts once, and is folded unless -g is given" {
	make_data cg.data <<-END
	6 main;even;odd;even;odd;even;leaf
	4 main;even;odd;even
	END
	assert_text "$(body -g none -s symbol)" <<-END
	100.00% 0.00% [.] main
	100.00% 40.00% [.] even
	100.00% 0.00% [.] odd
	60.00% 60.00% [.] leaf
	END
	assert_equal "$(body --no-children --symbols leaf | tail -n 5 | xargs)" "---leaf even odd (recursive) even main"
	assert_contains "$(body --no-children -g folded)" "60.00% leaf;even;odd;even;odd;even;main"
}

@test "stacks 30,000 deep give a short report on a small C stack" {
	awk 'BEGIN { for (n = 10000; n <= 30000; n += 10000) {
		printf "5 main"; for (i = 0; i < n; i++) printf ";f%d", i % 3; print "" } }' | make_data cg.data
	ulimit -s 256
	assert_between "$(cgreport | wc -l)" 10 40
	assert_between "$(cgreport --no-children | wc -l)" 10 40
	# The first tree is whole, and the report says that later ones reach the limit.
	cgreport -g graph >trees
	assert_between "$(wc -l <trees)" 30000 110000
	assert_contains "$(grep '^#' trees)" "over 512 frames have no tree"
	assert_between "$(cgreport --butterfly | wc -l)" 10 40
	assert_equal "$(folded | awk -F ';' '{ print NF }' | xargs)" "10002 20002 30002"
}

@test "a wide profile's default view stays short, and says what it left out" {
	awk 'BEGIN { for (a = 0; a < 20; a++) for (b = 0; b < 8; b++)
		print "1 main;stage" a ";step" a "_" b ";work" a "_" b }' | make_data cg.data
	run -0 cgreport
	assert_between "${#lines[@]}" 30 170
	assert_contains "$output" "# Left out: 320 rows"
	assert_equal "$(cgreport --percent-limit 0 | grep -c '\[\.\]')" 341
}

@test "-g graph grows linearly with the depth of the stacks, and draws the first tree whole" {
	for depth in 10000 20000; do
		echo "$(seq -s ';' -f 'f%g' $depth) 1" >deep.folded
		cgreport --stdio -g graph deep.folded >"report$depth"
	done
	assert_between "$(wc -l <report20000)" 20000 $((2 * $(wc -l <report10000)))
	assert_contains "$(grep '^#' report20000)" "over 512 frames have no tree"
	assert_equal "$(awk '$1 == "---f1" { on = 1 } on && !NF { exit } on { n++ } END { print n }' report20000)" 20000
}

@test "-g draws graph, fractal, flat and folded trees in either order" {
	make_data cg.data <<-END
	30 main;a;leaf
	10 main;b;leaf
	60 main;c
	END
	set -- -q --no-children -s symbol --symbols leaf
	assert_text "$(cgreport "$@" -g graph,0.5,callee)" <<-'END'
	    40.00%  [.] leaf
	            |
	            ---leaf
	               |
	               |--30.00%--a
	               |          main
	               |
	                --10.00%--b
	                          main
	END
	assert_contains "$(cgreport "$@" -g fractal)" "|--75.00%--a"
	assert_contains "$(cgreport "$@" -g caller,count)" "|--30--a"
	assert_contains "$(cgreport "$@" -g period)" "|--30000000--a"
	assert_equal "$(body "$@" -g flat,20,caller | xargs)" "40.00% [.] leaf 30.00% main a leaf"
	assert_equal "$(body "$@" -g folded,0,1 | xargs)" "40.00% [.] leaf 30.00% leaf;a;main"
	assert_equal "$(cgreport "$@" -g cg.data)" "$(cgreport "$@" -g graph)"
}

@test "every sort key groups as it says" {
	make_example
	flat() { body --no-children -g none -s "$1" | paste -sd '|'; }
	assert_equal "$(flat comm)" "60.00% prog|20.00% other|20.00% worker"
	assert_equal "$(flat pid)" "80.00% 10:prog|20.00% 20:other"
	assert_equal "$(flat tid)" "60.00% 10:prog|20.00% 20:other|20.00% 11:worker"
	assert_equal "$(flat cpu)" "60.00% 000|40.00% 001"
	assert_equal "$(flat dso)" "60.00% prog|25.00% libc.so.6|15.00% [kernel.kallsyms]"
	assert_equal "$(flat host)" "100.00% alpha"
	assert_equal "$(flat srcfile)" "60.00% parse.c|40.00% [unknown]"
	assert_contains "$(flat sym)" "50.00% [.] next_token|25.00% [.] memcpy|"
	assert_matches "$(flat srcline)" '^50.00% parse.c:30\|25.00% libc.so.6\[[0-9a-f]+\]\|'
	assert_matches "$(flat address,symbol)" '^50.00% 0x[0-9a-f]+ \[.\] next_token\|'
	assert_contains "$(body -g none -s srcline)" "65.00% 0.00% main.c:5"
	assert_contains "$(body -g graph,srcline)" "next_token parse.c:30"
}

@test "self time goes to the innermost function of the user's own, but in CSV to the symbol" {
	make_data cg.data <<-'END'
	60 main;std::invoke#/usr/include/c++/12/functional:9;mine#a.h:7_[i];std::at#/usr/include/c++/12/array:2_[i]
	20 main;outer#a.rs:3;core::ptr::read#/rustc/1f/library/core/src/ptr.rs:1_[i]
	10 main;qsort@/usr/lib/libc.so.6#qsort.c:3;msort#msort.c:4_[i]
	5 main;sys_read#read.c:1_[k];fget#file.h:2_[i]
	5 main;unsure;no_source_[i]
	END
	assert_text "$(body --no-children -g none -s symbol)" <<-END
	60.00% [.] mine (inlined)
	20.00% [.] outer
	10.00% [.] qsort
	5.00% [k] sys_read
	5.00% [.] unsure
	END
	assert_contains "$(body -g none -s symbol)" "60.00% 60.00% [.] mine (inlined)"
	assert_contains "$(cgreport --annotate mine)" "Self 60.00% (60 samples), total 60.00%"
	assert_contains "$(cgreport --annotate std::invoke)" "Self 0.00% (0 samples). With all inlined code 60.00%"
	assert_contains "$(cgreport --annotate outer)" "Self 20.00% (20 samples), total 20.00%"
	assert_contains "$(cgreport --format csv -s symbol)" "cpu-clock,60.0000,60,60000000,60.0000,60,60000000,0,std::invoke,false,false"
	assert_contains "$(body --no-children -g none -s symbol --no-inline)" "60.00% [.] std::invoke"
}

@test "files of one name show as much of their paths as tells them apart" {
	make_data cg.data <<-'END'
	6 a#/src/net/util.c:1
	5 b#/src/old/disk/util.c:1
	4 c#/src/new/disk/util.c:1
	3 d#/src/net/myutil.c:1
	2 e#/src/inet/util.c:1
	1 f#util.c:1
	END
	assert_equal "$(body -s srcline | cut -d' ' -f2 | xargs)" \
		"net/util.c:1 old/disk/util.c:1 new/disk/util.c:1 myutil.c:1 inet/util.c:1 util.c:1"
	assert_contains "$(cgreport -s srcfile --format csv)" ",old/disk/util.c"
}

@test "an inlined function has its own line and folded frame" {
	make_data cg.data <<<'10 main;outer#a.c:3;inner#a.h:7_[i]'
	assert_equal "$(body --no-children -g none -s srcline,symbol)" "100.00% a.h:7 [.] inner (inlined)"
	assert_equal "$(folded)" "prog;main;outer;inner_[i] 10"
	assert_equal "$(folded --no-inline)" "prog;main;outer 10"
}

@test "shares follow periods, and so do folded counts once periods vary" {
	make_data cg.data <<-END
	counter 0 0 cycles
	set period 100
	3 main;often
	set period 700
	1 main;heavy
	END
	assert_equal "$(body --no-children -g none -n -s sym | xargs)" "70.00% 1 [.] heavy 30.00% 3 [.] often"
	assert_equal "$(folded | xargs)" "prog;main;heavy 700 prog;main;often 300"
}

@test "-t separates fields, and --percent-limit drops rows" {
	make_example
	assert_text "$(cgreport -q -t , --no-children -n --percent-limit 20)" <<-END
	50.00%,50,prog,prog,[.] next_token
	20.00%,20,worker,libc.so.6,[.] memcpy
	END
}

@test "samples with no callers get the one Overhead column" {
	make_data cg.data <<<'4 leaf'
	assert_contains "$(cgreport)" "# Overhead  Command"
}

@test "CSV and JSON hold the same rows" {
	need jq
	make_example
	assert_text "$(cgreport --format csv -s dso --no-children)" <<-END
	event,self_percent,self_samples,self_period,calls,dso
	cpu-clock,60.0000,60,60000000,0,prog
	cpu-clock,25.0000,25,25000000,0,libc.so.6
	cpu-clock,15.0000,15,15000000,0,[kernel.kallsyms]
	END
	assert_equal "$(cgreport --format json -s pid,symbol |
		jq -c '.rows[] | select(.kernel) | [.pid, .symbol, .self_samples, .children_percent]')" \
		'[20,"ksys_write",15,15]'
}

@test "folded stacks are sorted as bytes, merged by name, and marked where cut" {
	make_data cg.data <<-'END'
	1 main;a;x
	2 main;a.part.0
	3 main;a
	4 main;a@other.so
	5 main;a b;semi\scolon
	set end 3
	6 a;sys_[k]
	END
	assert_text "$(folded)" <<-END
	prog;[cut];a;sys_[k] 6
	prog;main;a 7
	prog;main;a b;semi:colon 5
	prog;main;a.part.0 2
	prog;main;a;x 1
	END
}

@test "the butterfly shows callers above and callees below" {
	make_example
	assert_text "$(cgreport -q --butterfly='^(parse|memcpy)$')" <<-END
	==================================================
	           65 main
	parse
	           50 next_token
	            5 memcpy
	==================================================
	           20 emit
	            5 parse
	memcpy
	==================================================
	END
	assert_text "$(cgreport --butterfly='^(parse|memcpy)$' --format csv)" <<-END
	caller,callee,count
	main,parse,65
	parse,next_token,50
	emit,memcpy,20
	parse,memcpy,5
	END
	assert_contains "$(cgreport --butterfly)" "The numbers are samples"
	run -1 cgreport --butterfly=nxet_token
	assert_contains "$output" "did you mean 'next_token'?"
}

@test "a recursive function counts once in Children, however much the stacks share" {
	local leaves
	for leaves in 1 100; do
		seq "$leaves" | sed "s/.*/main$(printf ';odd;even%.0s' $(seq 20));leaf& $((300 / leaves))/" >stacks
		echo 'main;even;other 100' >>stacks
		run -0 cgreport --stdio -q --children -g none -s symbol stacks
		assert_equal "$(awk '/ (main|even|odd)$/ { printf "%s %s ", $1, $NF }' <<<"$output")" \
			'100.00% main 100.00% even 75.00% odd '
	done
}
