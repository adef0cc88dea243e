package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/change"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/manifest"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/render"
)

// CompletionTimeout keeps a slow cluster from freezing the user's shell.
const CompletionTimeout = 3 * time.Second

// Noun is what the shared verbs need to know about one kind of object.
type Noun struct {
	*Env
	// Name is the word on the command line.
	Name  string
	Kind  *change.Kind
	Table render.Table
	// Connect returns the backend that holds the objects.
	Connect func() (backend.Backend, error)
	// WithStandIns, which is optional, extends the backend by documents of other
	// kinds that stand for an absent object. Tables and writes see those too.
	WithStandIns func(backend.Backend) backend.Backend
	// CheckManifest refuses a document that --local cannot edit faithfully.
	CheckManifest func(manifest.Object) error
	// Describe fills in the description of one object.
	Describe func(ctx context.Context, sheet render.Sheet, object *document.Document) error
}

func (n *Noun) source(withStandIns bool) (backend.Backend, error) {
	source, err := n.Connect()
	if err != nil || !withStandIns || n.WithStandIns == nil {
		return source, err
	}
	return n.WithStandIns(source), nil
}

// CompleteNames completes the names of the noun's live objects.
func (n *Noun) CompleteNames(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names := n.LiveNames(cmd, n.Connect, n.Kind.Type, prefix)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(args, name) }), cobra.ShellCompDirectiveNoFileComp
}

// LiveNames returns the names in the namespace that begin with prefix, and none
// if they cannot be read: a completion has nowhere to show an error.
func (e *Env) LiveNames(cmd *cobra.Command, connect func() (backend.Backend, error), objectType document.Type, prefix string) []string {
	source, err := connect()
	if err != nil {
		return nil
	}
	namespace, _, err := e.Namespace()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), CompletionTimeout)
	defer cancel()
	var names []string
	_ = source.List(ctx, backend.Query{Type: objectType, Namespace: namespace, KnownFieldsOnly: true}, func(object *document.Document) error {
		if strings.HasPrefix(object.Name, prefix) {
			names = append(names, render.Safe(object.Name))
		}
		return nil
	})
	return names
}

// ClusterBackend is Cluster as a backend, for a noun that lives in Kubernetes.
func (e *Env) ClusterBackend() (backend.Backend, error) {
	cluster, err := e.Cluster()
	if err != nil {
		return nil, err
	}
	return cluster.Client, nil
}
