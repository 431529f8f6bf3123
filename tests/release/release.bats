#!/usr/bin/env bats
# However cgprof is built and installed, it records and reports with its source tree gone.
load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make --silent -C "$BUILD" dist
	cp "$BUILD"/cgprof-*.tar.gz dist.tar.gz
	cp "$SOURCE/bench/workloads/qsort.c" .
	cc -O2 -g qsort.c -o qsort
	cc -O2 -finstrument-functions qsort.c -o counted
}

unpack() { mkdir tree && tar -xf "$BATS_FILE_TMPDIR/dist.tar.gz" -C tree --strip-components=1; }

# install_tree CONFIGURE-OPTION...: from ./tree into ./usr.
install_tree() {
	(cd tree && ./configure --quiet --prefix="$BATS_TEST_TMPDIR/usr" CFLAGS='-O0 -Werror' "$@" &&
		make --silent -j"$(nproc)" install)
	rm -rf tree
}

assert_installed_copy_works() {
	PATH=$PWD/usr/bin:${PATH//$BUILD:/}
	assert_equal "$(command -v cgrec)" "$PWD/usr/bin/cgrec"
	cgrec -g -- "$BATS_FILE_TMPDIR/qsort" 15
	cgreport --format folded >folded
	assert_share folded ';main;run_sorts;sort_once' 95
	cgrec --count-calls=sort_once -o calls.data -- "$BATS_FILE_TMPDIR/counted" 3
	run -0 cgreport --butterfly --format csv calls.data
	assert_contains "$output" 'run_sorts,sort_once,3'
	run -0 cgprobe -x "$BATS_FILE_TMPDIR/qsort" --funcs
	assert_contains "$output" sort_once
}

@test "make distcheck passes" {
	make --silent -C "$BUILD" -j"$(nproc)" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0 \
		program_tests='tests/project/install.bats' AM_DISTCHECK_DVI_TARGET=all
}

@test "the tarball holds every file of the source" {
	need git
	git -C "$SOURCE" ls-files | grep -vE '(^|/)\.' | sort >tracked
	tar -tf "$BATS_FILE_TMPDIR/dist.tar.gz" | cut -d/ -f2- | sort >shipped
	assert_equal "$(comm -23 tracked shipped)" ''
}

@test "from a clone, with no optional library, it works and names what a feature needs" {
	need git
	git clone --quiet "file://$SOURCE" tree
	autoreconf --install tree
	install_tree --without-optional
	assert_installed_copy_works
	run -0 cgreport --annotate compare
	assert_contains "$output" capstone
	run ! cgreport --unwinder libunwind
	assert_contains "$output" libunwind
	run ! cgreport --tui
	assert_contains "$output" ncurses
}

@test "from the Debian packages" {
	need dpkg-buildpackage dh
	unpack
	(cd tree && DEB_BUILD_OPTIONS="nocheck noopt parallel=$(nproc)" dpkg-buildpackage -b --no-sign)
	rm -rf tree
	dpkg-deb -x cgprof_*.deb .
	dpkg-deb -x libsample0_*.deb .
	dpkg-deb -x libsample-dev_*.deb .
	assert_installed_copy_works
	[[ -f usr/share/man/man1/cgrec.1.gz && -f lib/systemd/system/cgrec.service ]]
	compgen -G 'usr/lib/*/libsample.so'
}

@test "configure names the Debian and Fedora packages of all that is missing" {
	unpack
	cd tree
	run -1 ./configure --quiet POPT_LIBS=-lno-such-library DW_LIBS=-lno-such-library
	assert_contains "$output" 'apt-get install libpopt-dev libdw-dev'
	assert_contains "$output" 'dnf install popt-devel elfutils-devel'
}
