// Keeps the collector and the scheduler busy on the system stack, and then reads the clock from there.
package main

import "time"

type node struct{ left, right *node }

func build(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{build(depth - 1), build(depth - 1)}
}

var kept [8]*node

func main() {
	for i := 0; i < 100; i++ {
		kept[i%len(kept)] = build(16)
	}
	numbers := make(chan int)
	go func() {
		for range numbers {
		}
	}()
	for i := 0; i < 500000; i++ {
		numbers <- i
	}
	for i := 0; i < 1500000; i++ {
		time.Now()
	}
}
