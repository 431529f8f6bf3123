#!/usr/bin/env bats
# The quick part of the ground truth; tests/truth/run is the whole.
load ../support/common

setup() {
	common_setup
	[[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"
}

# is_true SEED COMPILER FLAG...: static, so that the steps go to the program and not the loader.
is_true() {
	need "$2"
	"${@:2}" -static "$SOURCE/tests/truth/programs/shapes.c" -o shapes
	./shapes 1 1 || {
		(($? == 126)) || return
		skip "this kernel cannot run what $2 builds"
	}
	# Start-up code reads the environment, so a bare one makes runs alike.
	env -i CGPROF_CACHE="$CGPROF_CACHE" "$BUILD/tests/truth/truth" 35000 50 ./shapes "$1" 1000 >scores
	read -r _ steps _ incomplete wrong <scores
	assert_equal "$steps" 35000
	assert_equal "$wrong" 0
	assert_between "$incomplete" 0 105
}

@test "gcc -Os" { is_true 1 gcc -Os; }
@test "clang -O2, stripped, with no tables" { is_true 2 clang -O2 -s -fno-asynchronous-unwind-tables; }
@test "i386" { is_true 3 i686-linux-gnu-gcc -O2; }
@test "i386 with no tables, past calls that never return" {
	is_true 5 i686-linux-gnu-gcc -O2 -s -fno-asynchronous-unwind-tables
}

@test "stacks deeper than any dump, with restored tail callers" {
	gcc -O2 -static "$SOURCE/tests/truth/programs/shapes.c" -o shapes
	env -i CGPROF_CACHE="$CGPROF_CACHE" "$BUILD/tests/truth/truth" 25000 50 ./shapes 4 1000 20 >scores
	read -r _ steps _ incomplete wrong <scores
	assert_equal "$steps $wrong" "25000 0"
	assert_between "$incomplete" 0 75
	assert_between "$(awk '$1 == "restored" { print $2 }' scores)" 1000 25000
}

@test "the checker sees a restored tail caller that never ran" {
	# The file says that `outer` calls `never`, and the running program does not.
	cat >patched.c <<-'END'
		#include <sys/mman.h>
		__asm__(".type never, @function\n never: jmp inner\n .size never, . - never\n"
			".type inner, @function\n inner: ret\n .size inner, . - inner\n"
			".type outer, @function\n outer: call never\n ret\n .size outer, . - outer");
		extern char never[], inner[], outer[];
		int main(void)
		{
			((void (*)(void))outer)();
			mprotect((void *)((long)outer & -4096), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
			*(volatile int *)(outer + 1) += (int)(inner - never);
			((void (*)(void))outer)();
			return 0;
		}
	END
	cc -O1 -static patched.c -o patched
	run -0 --separate-stderr env -i CGPROF_CACHE="$CGPROF_CACHE" "$BUILD/tests/truth/truth" 100000 9 ./patched
	assert_matches "${lines[0]}" '^cgprof [0-9]+ [0-9]+ [0-9]+ 1$'
	# shellcheck disable=SC2154 # run sets it
	assert_matches "$stderr" 'wrong in the report: inner@[^ ]* never@[^ ]*.restored. outer'
}

@test "the checker sees a table that lies" {
	cat >lie.c <<-'END'
		__asm__("inner: .cfi_startproc\n .cfi_def_cfa_offset 16\n ret\n .cfi_endproc\n"
			"outer: .cfi_startproc\n call inner\n ret\n .cfi_endproc");
		void outer(void);
		int main(void) { outer(); return 0; }
	END
	cc -O2 -static lie.c -o lie
	run -0 --separate-stderr env -i CGPROF_CACHE="$CGPROF_CACHE" "$BUILD/tests/truth/truth" 100000 0 ./lie
	assert_matches "${lines[0]}" '^cgprof [0-9]+ [0-9]+ [0-9]+ 1$'
}

@test "frames whose size varies mislead no walk from sp and pc alone" {
	for compiler in 'gcc -O0' 'clang -O2'; do
		$compiler -fno-omit-frame-pointer -static "$SOURCE/tests/truth/programs/frames.c" -o frames
		env -i CGPROF_CACHE="$CGPROF_CACHE" "$BUILD/tests/truth/truth" 100000 5 ./frames >scores
		read -r _ steps _ _ wrong <scores
		assert_between "$steps" 5000 99999
		assert_equal "$wrong" 0
	done
}

@test "a throw through frame pointers skips no caller" {
	cat >throw.cpp <<-'END'
		struct guard { ~guard() {} };
		void inner() { guard held; throw 1; }
		void middle() { inner(); }
		void outer() { try { middle(); } catch (int) {} }
		int main() { outer(); }
	END
	g++ -O0 -static-libstdc++ -static-libgcc throw.cpp -o throw
	env -i CGPROF_CACHE="$CGPROF_CACHE" "$BUILD/tests/truth/truth" 400000 0 ./throw >scores
	read -r _ steps _ incomplete wrong <scores
	assert_between "$steps" 20000 399999
	assert_equal "$wrong" 0
	assert_between "$incomplete" 0 100
}
