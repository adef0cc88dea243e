// Command tool prints the path of a development program, which it installs first
// if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/autoscale-plus/kubectl-autoscale-plus/test/programs"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tool NAME")
	}
	path, err := programs.Path(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
