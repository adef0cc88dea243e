// Command sandbox keeps the demo's cluster up until it is interrupted.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/autoscale-plus/kubectl-autoscale-plus/test/sandbox"
)

const welcome = `
The sandbox is up. In another terminal:

  export KUBECONFIG=%q
  export XDG_STATE_HOME=%q
  export PATH=%q:"$PATH"

Then, for instance:

  kubectl autoscale-plus hpa create deploy/web --max=10 --cpu=70%%
  kubectl annotate --overwrite namespace shop load/web.cpu=500m
  kubectl autoscale-plus hpa get -w

Ctrl-C here stops it and removes everything.
`

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	shop, err := sandbox.StartShop(ctx)
	if err != nil {
		return err
	}
	defer shop.Stop()
	fmt.Printf(welcome, shop.Kubeconfig, filepath.Join(shop.Dir, "state"), shop.Toolbox)
	<-ctx.Done()
	return nil
}
