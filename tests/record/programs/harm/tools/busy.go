// Goroutines that grow their stacks and make garbage, and then a child.
package main

import (
	"fmt"
	"os"
	"os/exec"
)

func build(depth int) []int {
	if depth == 0 {
		return nil
	}
	return append(build(depth-1), depth)
}

func main() {
	totals := make(chan int)
	for i := 0; i < 8; i++ {
		go func() {
			total := 0
			for round := 0; round < 20; round++ {
				total += len(build(4000))
			}
			totals <- total
		}()
	}
	for i := 0; i < 8; i++ {
		fmt.Print(<-totals, " ")
	}
	said, err := exec.Command("/bin/sh", "-c", "echo $LD_PRELOAD child").CombinedOutput()
	fmt.Print(len(os.Environ()), err, string(said))
	os.Exit(3)
}
