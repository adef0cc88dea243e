// Package programs installs, on first use, the real programs that the tests, the
// demo and the benchmarks run.
package programs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

const (
	kubernetesVersion = "1.34.3"
	krewPackage       = "sigs.k8s.io/krew/cmd/krew@v0.4.3"
	// conda-forge's etcd is 3.4, with which the API server cannot serve lists from
	// its cache as real clusters do. test/tools/etcd requires this version.
	etcdVersion = "3.6.17"
)

var condaSets = []struct{ programs, packages []string }{
	{
		[]string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"},
		[]string{"kubernetes-server=" + kubernetesVersion, "kubernetes-client=" + kubernetesVersion},
	},
	{[]string{"moto_server"}, []string{"moto=5.1.22", "flask", "flask-cors"}},
	{[]string{"aws"}, []string{"awscli=2.36.47"}},
	{[]string{"prometheus"}, []string{"prometheus=2.34.0"}},
	{[]string{"goreleaser"}, []string{"goreleaser=2.11.2"}},
	{[]string{"golangci-lint"}, []string{"golangci-lint=2.12.2"}},
}

// Path returns where a program is, after installing it if need be.
func Path(ctx context.Context, name string) (string, error) {
	switch name {
	case "krew":
		dir, err := once(filepath.Base(krewPackage), func(dir string) error {
			_, err := goCommand(ctx, "", []string{"GOBIN=" + dir}, "install", krewPackage)
			return err
		})
		return filepath.Join(dir, name), err
	case "etcd":
		dir, err := once(name+"-"+etcdVersion, func(dir string) error {
			return build(ctx, "test/tools/etcd", "go.etcd.io/etcd/server/v3", filepath.Join(dir, name))
		})
		return filepath.Join(dir, name), err
	}
	for _, set := range condaSets {
		if slices.Contains(set.programs, name) {
			dir, err := once(set.packages[0], func(dir string) error { return condaCreate(ctx, dir, set.packages) })
			return filepath.Join(dir, "bin", name), err
		}
	}
	return "", fmt.Errorf("%s is not a program that this project installs", name)
}

// once installs into the user's cache, so that every clone shares the result.
func once(name string, install func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "autoscale-plus-dev", strings.NewReplacer("=", "-", "@", "-").Replace(name))
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "Installing %s into %s (once)\n", name, dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := install(dir); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	return dir, os.WriteFile(complete, nil, 0o600)
}

func condaCreate(ctx context.Context, dir string, packages []string) error {
	for _, tool := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(tool); err != nil {
			continue
		}
		args := append([]string{"create", "--quiet", "--yes", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}, packages...)
		if output, err := exec.CommandContext(ctx, tool, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", tool, err, output)
		}
		return nil
	}
	return errors.New("it needs micromamba, mamba or conda on PATH")
}

func goCommand(ctx context.Context, dir string, env []string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", args...)
	var stderr bytes.Buffer
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return output, nil
}

// Root returns the top of the checkout, from anywhere in the test module.
func Root(ctx context.Context) (string, error) {
	output, err := goCommand(ctx, "", nil, "list", "-m", "-f", "{{.Dir}}")
	return filepath.Dir(strings.TrimSpace(string(output))), err
}

// Build compiles a main package, named by its path from the top of the checkout.
func Build(ctx context.Context, path, output string) error { return build(ctx, path, ".", output) }

func build(ctx context.Context, dir, mainPackage, output string) error {
	root, err := Root(ctx)
	if err == nil {
		_, err = goCommand(ctx, filepath.Join(root, dir), nil, "build", "-ldflags=-s -w", "-o", output, mainPackage)
	}
	return err
}

// Toolbox fills dir with kubectl and a fresh build of the plugin, set up as a
// user's would be.
func Toolbox(ctx context.Context, dir string) error {
	kubectl, err := Path(ctx, "kubectl")
	if err != nil {
		return err
	}
	plugin := filepath.Join(dir, "kubectl-autoscale-plus")
	if err := Build(ctx, "cmd/kubectl-autoscale-plus", plugin); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, plugin, "setup").CombinedOutput(); err != nil {
		return fmt.Errorf("setup: %w\n%s", err, output)
	}
	return os.Symlink(kubectl, filepath.Join(dir, "kubectl"))
}
