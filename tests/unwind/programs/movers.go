// Goroutines call C from two places. A callback moves each one's stack, and the next takes the old.
package main

/*
void Back(void);

#define SPIN for (unsigned long i = 0; i < 1000000; i++) __asm__ volatile("" : "+r"(i))

static __attribute__((noipa)) void c_left(void) { Back(); SPIN; }
static __attribute__((noipa)) void c_right(void) { Back(); SPIN; }
static void c_work(int is_left) { is_left ? c_left() : c_right(); }
*/
import "C"

import (
	"runtime"
	"sync"
)

var sink int

//go:noinline
func grow(index int) byte {
	var room [64 * 1024]byte
	room[index] = 1
	return room[sink&1]
}

//export Back
func Back() {
	grow(1)
	runtime.Gosched()
}

//go:noinline
func left() { C.c_work(1) }

//go:noinline
func right() { C.c_work(0) }

func main() {
	var group sync.WaitGroup
	for round := 0; round < 100; round++ {
		for _, call := range []func(){left, right, right, left} {
			group.Add(1)
			go func(call func()) { call(); group.Done() }(call)
		}
		group.Wait()
	}
}
