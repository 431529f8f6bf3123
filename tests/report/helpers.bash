# What the report's tests share.
load ../support/common

# make_data FILE: writes the recording that stdin describes; see make_recording.c.
make_data() { "$BUILD/tests/report/make_recording" >"$1"; }

# body ARG...: a text report without its comments and blank lines, and with single spaces.
body() { cgreport "$@" | sed -E '/^#/d; /^ *$/d; s/^ +//; s/ +/ /g'; }

# folded ARG...
folded() { cgreport --format folded "$@"; }

# assert_text ACTUAL: compares with stdin.
assert_text() { diff -u - <(printf '%s\n' "$1"); }

# Two processes, one with two threads, on two CPUs: 100 samples in a tenth of a second.
make_example() {
	make_data "${1:-cg.data}" <<-'END'
	fact arch x86_64
	fact host alpha
	50 _start;main#main.c:5;parse#parse.c:10;next_token#parse.c:30
	10 _start;main#main.c:5;parse#parse.c:12
	task 10 11 worker
	set cpu 1
	20 _start;main#main.c:6;emit#emit.c:3;memcpy@libc.so.6
	task 20 20 other
	15 _start;main#main.c:6;emit#emit.c:4;write@libc.so.6;ksys_write_[k]
	5 _start;main#main.c:5;parse#parse.c:11;memcpy@libc.so.6
	END
}
