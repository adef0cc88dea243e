// Command tool prints the paths of development programs, which it installs first if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/autoscale-plus/kubectl-autoscale-plus/test/programs"
)

func main() {
	log.SetFlags(0)
	for _, name := range os.Args[1:] {
		path, err := programs.Path(context.Background(), name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}
