# Profiles with known content, for the tests of views and exports.
# shellcheck disable=SC2034 # the variables are for the tests
load ../report/helpers

VIEWS=$SOURCE/tests/views
PATH=$PATH:$SOURCE/node_modules/.bin

need_node_package() {
	need node
	[[ -d $SOURCE/node_modules/$1 ]] || missing_tool "$1 is not installed: run npm ci"
}

need_browser() {
	need_node_package puppeteer-core
	[[ -n ${CHROMIUM-} ]] || need chromium
}

# write_shop [EXTRA]: the perf script text of two threads, at a sample a millisecond. EXTRA more
# samples of next_token follow.
#   shop    0 to 400 ms   main;parse;next_token 300, main;parse 100
#   shop    600 to 900 ms main;render;layout;layout;draw 200, main;render;next_token 100
#   worker  300 to 600 ms start;compress 300, in libz
write_shop() {
	awk -v extra="${1:-0}" '
		function sample(comm, tid, ms, stack,    count, names) {
			printf "%s 100/%d [001] %.6f: 1000000 cpu-clock:\n", comm, tid, 50 + ms / 1000
			for (count = split(stack, names, ";"); count; count--)
				printf "\t%x %s (%s)\n", 4096 + 16 * length(names[count]), names[count],
					names[count] == "compress" ? "/lib/libz.so.1" : "/bin/shop"
			print ""
		}
		BEGIN {
			for (ms = 0; ms < 900 + extra; ms++) {
				if (ms < 400)
					sample("shop", 100, ms, ms % 4 ? "main;parse;next_token" : "main;parse")
				if (ms >= 300 && ms < 600)
					sample("worker", 101, ms, "start;compress")
				if (ms >= 600)
					sample("shop", 100, ms, ms % 3 && ms < 900 ? \
						"main;render;layout;layout;draw" : "main;render;next_token")
			}
		}'
}

SHOP_SELF=$'compress 300\ndraw 200\nnext_token 400\nparse 100'

# A folded stack 30,000 frames deep, beside a shallow one.
write_deep() {
	awk 'BEGIN {
		printf "deep"
		for (i = 0; i < 30000; i++) printf ";f%d", i % 7
		print ";bottom 90\ndeep;shallow 10"
	}'
}

# A function graph: read (100 us) calls lookup (30 us) and copy (50 us); later, write (40 us).
write_function_graph() {
	cat <<-END
		# tracer: function_graph
		10.000000 |   0)    app-7     |               |  read() {
		10.000010 |   0)    app-7     | + 30.000 us   |    lookup();
		10.000045 |   0)    app-7     | + 50.000 us   |    copy();
		10.000100 |   0)    app-7     | ! 100.000 us  |  }
		10.000150 |   0)    app-7     | + 20.000 us   |  write();
		10.000180 |   0)    app-7     | + 20.000 us   |  write();
	END
}

# write_switches COUNT: two threads that take turns on one CPU, for 10 us each.
write_switches() {
	awk -v count="$1" 'BEGIN {
		split("ping pong", names)
		for (i = 0; i < count; i++) {
			from = 1 + i % 2
			to = 2 - i % 2
			printf "%s-%d [000] d... %.6f: sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 " \
				"prev_state=R ==> next_comm=%s next_pid=%d next_prio=120\n",
				names[from], from, 5 + i / 100000, names[from], from, names[to], to
		}
	}'
}

# What a view must show for the function that record_hostile names.
HOSTILE_SHOWN='=</script><img src=x onerror=alert(1)>]]>&amp;"'\'';\x0a\x1b]0;owned\x07\xff'

# Writes hostile.data, whose function, thread, library, source file and source text are all bait.
record_hostile() {
	local bait=$'=</script><img src=x onerror=alert(1)>]]>&amp;"\';\n\e]0;owned\a\xff'
	local program=$'./=<svg onload=alert(2)>"\n\e[31m\xfe' file=$'=<b>&\e[31m\xfd.c'
	sed $'s|BAIT|</script><!--<script>alert(3)\e]0;owned\a\xff|' "$VIEWS/programs/bait.c" >"$file"
	cc -O1 -g -c "./$file" -o bait.o
	objcopy --redefine-sym "bait=$bait" bait.o
	cc bait.o -o "$program"
	cgrec -q -o hostile.data -- "$program" $'#</script>;\n\e[\xff'
}

# assert_harmless FILE: it is UTF-8, with no control characters but line feeds and tabs.
assert_harmless() {
	iconv -f UTF-8 -t UTF-8 "$1" >/dev/null || fail "$1 is not UTF-8"
	assert_equal "$(LC_ALL=C tr -d '\t\n -~\200-\377' <"$1" | wc -c)" 0
}
