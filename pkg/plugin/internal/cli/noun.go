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

// Noun is what the shared verbs need to know about one sort of object.
type Noun struct {
	*Env
	// Name is the word on the command line, and What the one in messages.
	Name, What string
	Table      render.Table
	// Sources connects to the places that hold the objects. There is at least one.
	Sources func(ctx context.Context) ([]Source, error)
	// ProviderFlags lead a suggested command to the same sources.
	ProviderFlags []string
	// FileKind returns the kind of a document that --local can edit, or nil for one to skip.
	FileKind func(manifest.Object) *change.Kind
	// Describe fills in the description of one object.
	Describe func(ctx context.Context, sheet render.Sheet, source backend.Backend, object *document.Document) error
	// Whole, which is optional, returns what -o yaml and the like print for an object.
	Whole func(ctx context.Context, object *document.Document) (*document.Document, error)
	// Watchable is for a noun whose one source is a backend.Watcher.
	Watchable bool
	// NamesHaveSlashes is for a noun outside Kubernetes whose backend reads the whole argument.
	NamesHaveSlashes bool
}

// KindIf returns kind for a document of its type, and else nil.
func KindIf(object manifest.Object, kind *change.Kind) *change.Kind {
	if object.Is(kind.Type) {
		return kind
	}
	return nil
}

// CompleteNames completes the names of the noun's live objects.
func (n *Noun) CompleteNames(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), CompletionTimeout)
	defer cancel()
	// A completion has nowhere to show an error.
	sources, _ := n.Sources(ctx)
	var names []string
	for _, source := range sources {
		names = append(names, n.LiveNames(cmd, func() (backend.Backend, error) { return source.Backend, nil }, source.Type, prefix)...)
	}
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
