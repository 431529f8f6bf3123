// C calls back into Go, which moves the goroutine's stack, and then works on.
package main

/*
void Back(void);

static __attribute__((noinline)) void c_leaf(void)
{
	for (unsigned long i = 0; i < 300000000; i++)
		__asm__ volatile("" : "+r"(i));
}

static __attribute__((noinline)) void c_work(void)
{
	Back();
	c_leaf();
	__asm__ volatile("");
}
*/
import "C"

var sink int

//go:noinline
func grow(index int) byte {
	var room [64 * 1024]byte
	room[index] = 1
	return room[sink&1]
}

//go:noinline
func goLeaf() {
	for i := 0; i < 200000000; i++ {
		sink += i
	}
}

//export Back
//go:noinline
func Back() {
	grow(1)
	goLeaf()
}

func main() { C.c_work() }
