// Works on the system stack for a goroutine: in C, and in the runtime.
package main

/*
#define SPIN for (unsigned long i = 0; i < 300000000; i++) __asm__ volatile("" : "+r"(i))

static __attribute__((noinline)) void c_leaf(void) { SPIN; }

// The kernel's chain finds nothing here.
static __attribute__((noinline)) void c_takes_fp(void)
{
	__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
	SPIN;
}

static __attribute__((noinline)) void c_work(void)
{
	c_leaf();
	c_takes_fp();
	__asm__ volatile("");
}
*/
import "C"

import (
	"os"
	"runtime"
)

//go:noinline
func callC() { C.c_work() }

//go:noinline
func callRuntime() {
	var callers [8]uintptr
	for i := 0; i < 300000; i++ {
		runtime.Callers(0, callers[:])
	}
}

func main() {
	for range os.Args {
		callC()
	}
	callRuntime()
}
