package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/backend"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
)

// reading is a read-only verb's choice of objects.
type reading struct {
	*Noun
	Selection
	args    []string
	sources []Source
}

func (n *Noun) newReading(cmd *cobra.Command) *reading {
	r := &reading{Noun: n, Selection: Selection{AllByDefault: true}}
	r.AddFlags(cmd)
	n.addCompletions(cmd)
	cmd.Args = func(_ *cobra.Command, args []string) error { return r.Validate(args) }
	return r
}

// each carries on past an object that cannot be read, and returns those errors
// apart from one that ends the command.
func (r *reading) each(ctx context.Context, withStandIns, knownFieldsOnly bool, visit func(held) error) (unread []error, err error) {
	if r.sources, err = r.open(ctx, withStandIns); err != nil {
		return nil, err
	}
	if r.Bulk(r.args) {
		for _, source := range r.sources {
			err := r.list(ctx, source, &r.Selection, knownFieldsOnly, visit)
			if _, refused := errors.AsType[*backend.Error](err); refused && len(r.sources) > 1 {
				unread = append(unread, err)
			} else if err != nil {
				return nil, err
			}
		}
		return unread, nil
	}
	names, err := r.names(ctx, r.sources, &r.Selection, r.args)
	if err != nil {
		return nil, err
	}
	for _, named := range names {
		object, err := r.fetch(ctx, named)
		switch {
		case err == nil:
			if err := visit(object); err != nil {
				return nil, err
			}
		case !r.IgnoreNotFound || !backend.IsNotFound(err):
			unread = append(unread, fmt.Errorf("%s: %w", named.Ref, err))
		}
	}
	return unread, nil
}

// Choosing is the choice of objects for a command that reads them in its own way.
type Choosing struct {
	*Selection
	reading *reading
}

// NewChoosing adds to cmd the flags that choose objects.
func (n *Noun) NewChoosing(cmd *cobra.Command) *Choosing {
	r := n.newReading(cmd)
	return &Choosing{Selection: &r.Selection, reading: r}
}

// Collect returns the objects that it could read, with ErrReported if there were others.
func (c *Choosing) Collect(ctx context.Context, args []string) (objects []*document.Document, err error) {
	c.reading.args = args
	unread, err := c.reading.each(ctx, true, true, func(object held) error {
		objects = append(objects, object.Document)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return objects, c.reading.finish(len(objects), unread)
}

// Fetch returns the one object that an argument names.
func (n *Noun) Fetch(ctx context.Context, arg string) (*document.Document, error) {
	sources, err := n.open(ctx, true)
	if err != nil {
		return nil, err
	}
	named, err := n.parseName(sources, arg)
	if err != nil {
		return nil, err
	}
	object, err := n.fetch(ctx, named)
	if err != nil {
		err = fmt.Errorf("%s: %w", named.Ref, err)
	}
	return object.Document, err
}

func (r *reading) finish(found int, unread []error) error {
	for _, err := range unread {
		r.Error(err)
	}
	if len(unread) > 0 {
		return ErrReported
	}
	if found == 0 && !r.IgnoreNotFound {
		r.SayNoneFound(!r.AllNamespaces && namespaced(r.sources))
	}
	return nil
}

// SayNoneFound notes an empty selection, in the words of kubectl.
func (e *Env) SayNoneFound(inNamespace bool) {
	if namespace, _, err := e.Namespace(); err == nil && inNamespace {
		e.Say(fmt.Sprintf("No resources found in %s namespace.", namespace))
	} else {
		e.Say("No resources found")
	}
}
