# A quick part of the ARM ground truth; tests/arm/run-truth is the whole.
load ../support/common

# check ARCH TRIPLET FLAG...: steps a static, stripped program to its end, which shows that stepping
# made progress, and sets $whole and $wrong.
check() {
	need "$2-gcc" "qemu-${2%%-*}"
	"$2-gcc" -O2 -static -s "${@:3}" "$SOURCE/tests/truth/programs/shapes.c" -o shapes
	step_through "$1"
}

step_through() {
	local limit=100000
	run -0 --separate-stderr env -i PATH="$PATH" CGPROF_CACHE="$CGPROF_CACHE" \
		"$BUILD/tests/arm/truth" $limit 5 "$1" / ./shapes 1 10
	read -r _ stepped right _ wrong <<<"$output"
	assert_between "$stepped" 8000 $((limit - 1))
	whole=$((100 * right / stepped))
}

@test "Thumb code with no tables has no wrong stack" {
	check armhf arm-linux-gnueabihf
	assert_equal "$wrong" 0
	assert_between "$whole" 98 100
}

@test "ARM code that calls a Thumb libc has no wrong stack" {
	check armhf arm-linux-gnueabihf -marm
	assert_equal "$wrong" 0
	assert_between "$whole" 98 100
}

@test "arm64 code with signed return addresses and no tables has no wrong stack" {
	check arm64 aarch64-linux-gnu -mbranch-protection=standard -fno-asynchronous-unwind-tables \
		-fno-unwind-tables
	assert_equal "$wrong" 0
	assert_between "$whole" 98 100
}

@test "riscv64 code with no tables has no wrong stack, also with shared prologues" {
	check riscv64 riscv64-linux-gnu -fno-asynchronous-unwind-tables
	assert_equal "$wrong" 0
	assert_between "$whole" 98 100
	check riscv64 riscv64-linux-gnu -fno-asynchronous-unwind-tables -Os -msave-restore
	assert_equal "$wrong" 0
	assert_between "$whole" 90 100
}

@test "returned frames under an alloca mislead no walk from sp and pc alone" {
	need arm-linux-gnueabihf-gcc qemu-arm aarch64-linux-gnu-gcc qemu-aarch64 clang
	for recipe in 'armhf arm-linux-gnueabihf-gcc' 'arm64 clang --target=aarch64-linux-gnu'; do
		${recipe#* } -O0 -static "$SOURCE/tests/truth/programs/frames.c" -o shapes
		step_through "${recipe%% *}"
		assert_equal "$wrong" 0
	done
}

# labels ARCH COMPILER FLAG...: steps the interpreter, and sets $whole and $wrong.
labels() {
	need "$2" qemu-arm qemu-aarch64
	"${@:2}" -Os -static -s "$SOURCE/tests/arm/programs/labels.c" -o labels
	run -0 --separate-stderr env -i PATH="$PATH" CGPROF_CACHE="$CGPROF_CACHE" \
		"$BUILD/tests/arm/truth" 20000 5 "$1" / ./labels 12
	read -r _ stepped right _ wrong <<<"$output"
	assert_between "$stepped" 1500 19999
	whole=$((100 * right / stepped))
}

@test "computed gotos with no tables are whole, up to an entry point like musl's" {
	labels arm64 aarch64-linux-gnu-gcc -DBARE -nostdlib -fno-asynchronous-unwind-tables \
		-fno-unwind-tables
	assert_equal "$wrong" 0
	assert_between "$whole" 99 100
}

@test "so are Thumb's" {
	labels armhf arm-linux-gnueabihf-gcc -DBARE -nostdlib
	assert_equal "$wrong" 0
	assert_between "$whole" 99 100
}

@test "a frame that holds an SVE vector is whole" {
	labels arm64 aarch64-linux-gnu-gcc -DBARE -nostdlib -march=armv8.2-a+sve -fno-ipa-ra
	assert_equal "$wrong" 0
	assert_between "$whole" 99 100
}

@test "a stack is whole where the first function has saved a stray return address" {
	need riscv64-linux-gnu-gcc qemu-riscv64
	riscv64-linux-gnu-gcc -nostdlib -static -s "$BATS_TEST_DIRNAME/programs/stale_link.S" -o stale
	run -0 --separate-stderr "$BUILD/tests/arm/truth" 2000 5 riscv64 / ./stale
	read -r _ _ right _ wrong <<<"$output"
	assert_equal "$wrong" 0
	assert_between "$right" 1000 1020
}
