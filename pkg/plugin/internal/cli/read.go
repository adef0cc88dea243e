package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/builtin"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

// reading is a read-only verb's choice of objects.
type reading struct {
	*Noun
	Selection
	args []string
}

func (n *Noun) newReading(cmd *cobra.Command) *reading {
	r := &reading{Noun: n, Selection: Selection{AllByDefault: true}}
	r.AddFlags(cmd)
	cmd.ValidArgsFunction = n.CompleteNames
	cmd.Args = func(_ *cobra.Command, args []string) error {
		r.args = args
		return r.Validate(args)
	}
	return r
}

// each carries on past an object that cannot be read, and returns those errors
// apart from one that ends the command.
func (r *reading) each(ctx context.Context, source backend.Backend, knownFieldsOnly bool, visit func(*document.Document) error) (unread []error, err error) {
	if r.Bulk(r.args) {
		query, err := r.Query(r.Env, r.Kind.Type)
		if err != nil {
			return nil, err
		}
		query.KnownFieldsOnly = knownFieldsOnly
		return nil, source.List(ctx, query, visit)
	}
	refs, err := r.refs(&r.Selection, r.args)
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		object, err := r.fetch(ctx, source, ref)
		switch {
		case err == nil:
			if err := visit(object); err != nil {
				return nil, err
			}
		case !r.IgnoreNotFound || !backend.IsNotFound(err):
			unread = append(unread, fmt.Errorf("%s: %w", ref, err))
		}
	}
	return unread, nil
}

func (n *Noun) fetch(ctx context.Context, source backend.Backend, ref document.Ref) (*document.Document, error) {
	object, err := source.Get(ctx, ref)
	if !backend.IsNotFound(err) {
		return object, err
	}
	cause := ref.Qualified() + " not found"
	if _, isType := builtin.Find(ref.Namespace); isType {
		cause += fmt.Sprintf(" in a namespace called %q; give the name of the %s itself", ref.Namespace, n.Name)
	}
	return nil, &backend.Error{Reason: backend.NotFound, Message: fmt.Sprintf("%s; `%s` lists them all", cause, n.Suggest(n.Name, "get", "-A"))}
}

func (r *reading) finish(found int, unread []error) error {
	for _, err := range unread {
		r.Error(err)
	}
	if len(unread) > 0 {
		return ErrReported
	}
	if found == 0 && !r.IgnoreNotFound {
		r.SayNoneFound(&r.Selection)
	}
	return nil
}

// SayNoneFound notes an empty selection, in the words of kubectl.
func (e *Env) SayNoneFound(selection *Selection) {
	if namespace, _, err := e.Namespace(); err == nil && !selection.AllNamespaces {
		e.Say(fmt.Sprintf("No resources found in %s namespace.", namespace))
	} else {
		e.Say("No resources found")
	}
}
