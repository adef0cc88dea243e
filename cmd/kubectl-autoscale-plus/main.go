// Command kubectl-autoscale-plus is the `kubectl autoscale-plus` plugin.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // OIDC in kubeconfigs

	_ "github.com/autoscale-plus/kubectl-autoscale-plus/cmd/kubectl-autoscale-plus/internal/untranslated"
	"github.com/autoscale-plus/kubectl-autoscale-plus/pkg/plugin"
)

// gcPercent is half of Go's default. A large heap here is mostly pages of a list or
// a trace, which have no pointers and so are cheap to collect.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C winds down; the second ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(plugin.Main(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
