package hpacmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/builtin"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/hpa"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/manifest"
	"github.com/autoscale-plus/kubectl-autoscale-plus/pkg/plugin/internal/cli"
)

// workloadChoice is how create chooses the workloads that get an HPA.
type workloadChoice struct {
	cli.Selection
	named []workloadName
	// typeName is the TYPE that a selector chooses among.
	typeName string
}

func (w *workloadChoice) parse(args []string) error {
	if len(args) == 0 && len(w.Filenames) == 0 {
		return errors.New("no workload is chosen; name one as TYPE/NAME, such as deploy/web")
	}
	if len(args) > 0 && !strings.Contains(args[0], "/") {
		w.typeName, args = args[0], slices.Clone(args[1:])
		if len(args) == 0 && w.Selector == nil && !w.All {
			return fmt.Errorf("%q is only half of a workload; write TYPE/NAME, such as deploy/web", w.typeName)
		}
		for i, name := range args {
			args[i] = w.typeName + "/" + name
		}
	}
	for _, arg := range args {
		name, err := parseWorkloadName(arg)
		if err != nil {
			return fmt.Errorf("%q: %w", arg, err)
		}
		w.named = append(w.named, name)
	}
	switch {
	case len(args) > 0 && w.AllNamespaces:
		return errors.New("-A cannot look for a name; choose the namespace with -n")
	case len(w.Filenames) > 0 && w.typeName != "":
		return errors.New("choose workloads in one way only: by name, by type and selector, or with -f")
	}
	return w.Validate(args)
}

func (w *workloadChoice) bulk() bool { return len(w.named) == 0 && len(w.Filenames) == 0 }

func (w *workloadChoice) workloads(ctx context.Context, n *noun) ([]document.Ref, error) {
	switch {
	case len(w.Filenames) > 0:
		return w.inFiles(n)
	case w.bulk():
		return w.selected(ctx, n)
	}
	namespace, _, err := n.Namespace()
	if err != nil {
		return nil, err
	}
	var workloads []document.Ref
	for _, name := range w.named {
		workloadType, err := n.scalableType(name.typeName, false)
		if err != nil {
			return nil, err
		}
		workloads = append(workloads, document.Ref{Type: workloadType, Namespace: namespace, Name: name.name})
	}
	return workloads, nil
}

func (w *workloadChoice) selected(ctx context.Context, n *noun) ([]document.Ref, error) {
	workloadType, err := n.scalableType(w.typeName, false)
	if err != nil {
		return nil, err
	}
	query, err := w.Query(n.Env, workloadType)
	if err != nil {
		return nil, err
	}
	query.KnownFieldsOnly = true
	source, err := n.ClusterBackend()
	if err != nil {
		return nil, err
	}
	objects, err := backend.Collect(ctx, source, query)
	workloads := make([]document.Ref, len(objects))
	for i, object := range objects {
		workloads[i] = object.Ref
	}
	return workloads, err
}

func (w *workloadChoice) inFiles(n *noun) ([]document.Ref, error) {
	objects, err := w.Manifests(n.Env, "workload to scale", func(object manifest.Object) bool { return w.scalable(n, object) })
	workloads := make([]document.Ref, len(objects))
	for i, object := range objects {
		workloads[i] = document.Ref{
			Type:      document.Type{Group: object.Group, Version: object.Version, Kind: object.Kind},
			Namespace: cmp.Or(object.Namespace, *n.Config.Namespace),
			Name:      object.Name,
		}
	}
	return workloads, err
}

// scalable takes, without a cluster to ask, any document that has spec.replicas.
func (w *workloadChoice) scalable(n *noun, object manifest.Object) bool {
	typeName := hpa.TypeName(reference{APIVersion: object.GroupVersion().String(), Kind: object.Kind})
	if known, ok := builtin.Find(typeName); ok || object.Kind == "" {
		return slices.Contains(builtin.Scalable, known)
	}
	if gjson.GetBytes(object.JSON, "spec.replicas").Exists() {
		return true
	}
	if w.Local {
		return false
	}
	_, err := n.scalableType(typeName, false)
	return err == nil
}
