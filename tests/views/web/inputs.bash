# The files that the tests in this folder open.

# 3,000 samples: half in one function, and most others each in a function of its own.
write_wide() {
	awk 'BEGIN {
		print "main;hot 1500\nmain;tail;needle 1"
		for (i = 0; i < 1499; i++) printf "main;%s;cold%d 1\n", i < 500 ? "side" i % 20 : "tail", i
	}'
}

# Half of it is boxes too narrow for the picture.
write_dust() {
	awk 'BEGIN { print "main;hot 9990\nmain;hot;needle 10"; for (i = 0; i < 10000; i++) printf "main;f%d 1\n", i }'
}

write_trunk() {
	local trunk
	trunk=$(seq -s ';' -f 'start%g' 40)
	printf '%s\n' "$trunk;parse 6" "$trunk;render 4"
}

write_names() {
	cat <<-END
		main;Sum::operator() 1
		main;Iterator::operator* 2
		main;Iterator::operator++ 4
		main;[unknown] 8
		main;work 85
	END
}

write_templates() {
	local text='std::basic_string<char, std::char_traits<char>, std::allocator<char> >'
	local class="store::detail::Index<$text, $text, std::less<$text > >"
	printf 'main;%s\n' "$class::rebalance($text const&) 89" "$class::find_slot($text const&) 8" "rest 3"
}

# Cycles for a second, and page faults only in its second half.
write_events() {
	awk 'BEGIN {
		for (ms = 0; ms < 1000; ms += 2)
			for (kind = 0; kind <= (ms >= 500); kind++)
				printf "app 7 %.6f: 1 %s:\n\t10 %s (/bin/app)\n\n", 9 + ms / 1000,
					kind ? "page-faults" : "cycles", ms < 500 ? "early" : "late"
	}'
}

# Forty threads, each lighter than the last.
write_threads() {
	awk 'BEGIN {
		for (tid = 100; tid < 140; tid++)
			for (i = tid; i < 140; i++)
				printf "pool 100/%d %.6f: 1 cycles:\n\t10 work (/bin/app)\n\n", tid, 9 + (n++) / 1000
	}'
}

write_profiles() {
	local name kind
	for name in shop deep wide dust trunk names templates events threads; do "write_$name" >$name.txt; done
	record_hostile
	for kind in html svg; do
		for name in shop deep names templates; do cgreport $name.txt -o $name.$kind; done
		cgreport hostile.data -o hostile.$kind
		cgreport -q shop.txt --time 1,2 -o empty.$kind
		cgreport shop.txt --comms shop --time 50,50.4 -o filtered.$kind
	done
	for name in wide trunk events threads; do cgreport $name.txt -o $name.html; done
	cgreport dust.txt -o dust.svg
}

write_traces() {
	write_function_graph >graph.txt
	cgreport graph.txt -o graph.html
	printf '%s\n' '# tracer: function_graph' ' 0) read() {' ' 0)   lookup();' ' 0) }' >untimed.txt
	write_switches 101 >switches.txt
	cgreport switches.txt --analysis threads -o switches.html
	sed '50i CPU:0 [LOST 7 EVENTS]' switches.txt | cgreport - -o lost.html
	awk 'NR % 10' switches.txt | cgreport - -o partial.html
	head -c -20 switches.txt | cgreport - -o cut.html
	cgreport "$SOURCE/tests/trace/traces/request.txt" --analysis critical-path --tid 100 -o request.html
}

# write_random SEED HOT: a recording with recursion, inlined code, two programs and two libraries.
# The stacks are always the same; SEED varies their weights a little, and HOT is one function's.
write_random() {
	awk -v seed="$1" -v hot="$2" '
		function below(limit) { return (state = state * 16807 % 2147483647) % limit }
		BEGIN {
			state = 1
			print hot, "main;run;hot"
			for (i = 0; i < 30; i++) {
				if (i % 15 == 0) print "task", 10 + i, 10 + i, i ? "two" : "one"
				stack = "main"
				for (depth = 1 + below(4); depth; depth--)
					stack = stack ";" (below(3) ? "a" below(4) : "b" below(3) "@libb.so")
				if (stack ~ /a.$/ && !below(2))
					stack = stack (below(2) ? ";mine#own.c:3_[i]" : ";theirs#/usr/include/x.h:4_[i]")
				print 2 + below(9) + i * seed % 3, stack
			}
		}' | make_data "random$1.data"
}

# write_waits FACTOR: one kind of wait takes so many times as long, beside a few that are far longer.
write_waits() {
	make_data "wait$1.data" <<-END
		counter 3 1 off-cpu
		set period $(($1 * 1000000))
		100 main;ask_database;read@libc.so.6;ksys_read_[k];schedule_[k]
		set period 2000000000
		2 main;rest;do_nanosleep_[k];schedule_[k]
	END
}

# write_calls FACTOR: the same for a function graph.
write_calls() {
	awk -v factor="$1" 'BEGIN {
		print "# tracer: function_graph\n 0)  ! 9000.000 us |  rest();"
		for (i = 0; i < 100; i++) printf " 0)    %d.000 us    |  copy();\n", 2 * factor
	}' >"calls$1.txt"
}

# write_run FILE STEADY UNEVEN
write_run() {
	printf '%s\n' "main;run;steady $2" "main;run;uneven $3" "main;walk;uneven $3" "main;walk;steady $2" >"$1"
}

write_comparisons() {
	local kind factor
	write_shop 300 >slower.txt
	write_random 1 40
	write_random 2 200
	write_random 3 45
	write_run before.txt 100 100
	write_run low.txt 200 20
	write_run high.txt 200 560
	for factor in 1 3; do
		write_waits $factor
		write_calls $factor
	done
	printf '%s\n' 'counter 4 0 calls' '14 same' '7 gone' | make_data counted.data
	printf '%s\n' 'counter 4 0 calls' '2 same' '1 fresh' | make_data counted-now.data
	for kind in html svg; do
		cgreport slower.txt --diff shop.txt -o diff.$kind
		cgreport counted-now.data --diff counted.data --percentage relative -o relative.$kind
	done
}
