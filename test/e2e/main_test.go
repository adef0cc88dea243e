// Package e2e runs the built plugin, through the real kubectl, against real
// control planes.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/autoscale-plus/kubectl-autoscale-plus/test/programs"
	"github.com/autoscale-plus/kubectl-autoscale-plus/test/sandbox"
)

var (
	// live has the controllers, and the default feature gates.
	live *sandbox.Cluster
	// quiet has no controllers to disturb a fleet, and the HPA's alpha features on.
	quiet *sandbox.Cluster
	// toolbox is the directory with kubectl and the plugin.
	toolbox string
)

func TestMain(m *testing.M) {
	sandbox.SilenceClientLog()
	err := start(context.Background())
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	for _, cluster := range []*sandbox.Cluster{live, quiet} {
		if cluster != nil {
			cluster.Stop()
		}
	}
	os.Exit(code)
}

func start(ctx context.Context) error {
	scaledObjects, err := programs.ScaledObjectCRD(ctx)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		live, err = sandbox.Start(ctx, sandbox.Options{Controllers: true, CRDs: []string{scaledObjects, "testdata/crds.yaml"}})
		return err
	})
	quiet, err = sandbox.Start(ctx, sandbox.Options{FeatureGates: "HPAConfigurableTolerance=true,HPAScaleToZero=true"})
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	live.StartKEDA()
	toolbox = filepath.Join(quiet.Dir, "bin")
	return programs.Toolbox(ctx, toolbox)
}
