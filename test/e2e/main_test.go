// Package e2e runs the built plugin, through the real kubectl, against real
// control planes.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/autoscale-plus/kubectl-autoscale-plus/test/programs"
	"github.com/autoscale-plus/kubectl-autoscale-plus/test/sandbox"
)

var (
	// live has the controllers, the default feature gates, and Cluster API in v1beta2.
	live *sandbox.Cluster
	// quiet has no controllers to disturb a fleet, the HPA's alpha features on, and
	// Cluster API in v1beta1.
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
	notRun.Range(func(name, reason any) bool {
		fmt.Printf("NOT RUN: %s: %s\n", name, reason)
		return true
	})
	os.Exit(code)
}

// gatesAreOff is true of a live cluster that still drops a tolerance and refuses a min of 0.
func gatesAreOff() bool {
	info, err := live.Client.ServerVersion()
	return err == nil && info.Minor == "34"
}

var notRun sync.Map

// needs returns a program's path. Without a way to get it the test is not run, which in CI is a failure.
func needs(t *testing.T, program string) string {
	t.Helper()
	path, err := programs.Path(t.Context(), program)
	if errors.Is(err, programs.ErrNeedsConda) && os.Getenv("CI") == "" {
		notRun.Store(t.Name(), err)
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func start(ctx context.Context) error {
	keda, err := programs.KEDA.Paths(ctx)
	if err != nil {
		return err
	}
	karpenter, err := programs.Karpenter.Paths(ctx)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		live, err = sandbox.Start(ctx, sandbox.Options{Controllers: true, ClusterAPI: "v1beta2", CRDs: slices.Concat(keda, karpenter, []string{"testdata/crds.yaml"})})
		return err
	})
	quiet, err = sandbox.Start(ctx, sandbox.Options{ClusterAPI: "v1beta1", FeatureGates: "HPAConfigurableTolerance=true,HPAScaleToZero=true"})
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	live.StartKEDA()
	toolbox = filepath.Join(quiet.Dir, "bin")
	return programs.Toolbox(ctx, toolbox)
}
