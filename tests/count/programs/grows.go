// Makes 2,000 calls of grow on stacks that must grow, then enough of hot to be preempted in it.
package main

import "sync"

//go:noinline
func grow(n int) int {
	var frame [200]int
	frame[n] = n
	if n == 0 {
		return 0
	}
	return grow(n-1) + frame[n]
}

//go:noinline
func hot(n int) int {
	if n < 0 {
		return grow(0)
	}
	return n + 1
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 200; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			grow(9)
		}()
		group.Wait()
	}
	for i := 0; i < 30000; {
		i = hot(i)
	}
}
