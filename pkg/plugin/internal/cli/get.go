package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/document"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/render"
)

// GetCommand makes cmd, which brings its help, the noun's get.
func (n *Noun) GetCommand(cmd *cobra.Command) *cobra.Command {
	cmd.Use = "get [NAME...]"
	r := n.newReading(cmd)
	r.AddIgnoreNotFoundFlag(cmd)
	var watch bool
	Section(cmd, "Output", func(flags *pflag.FlagSet) {
		flags.BoolVarP(&watch, "watch", "w", false, "Go on printing objects as they change")
	})
	output := AddTableOutputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		output.SetKind(n.Kind.Type.GroupKind())
		output.HumanReadableFlags.WithNamespace = r.AllNamespaces || spansNamespaces(r)
		printer, err := output.Printer(n.Env, n.Table)
		if err != nil {
			return err
		}
		if watch {
			return r.watch(cmd.Context(), printer)
		}
		return r.get(cmd.Context(), printer)
	}
	return cmd
}

func spansNamespaces(r *reading) bool {
	namespaces := map[string]bool{}
	for _, arg := range r.args {
		if ref, err := r.ParseRef(arg); err == nil {
			namespaces[ref.Namespace] = true
		}
	}
	return len(namespaces) > 1
}

func (r *reading) get(ctx context.Context, printer *render.Printer) error {
	source, err := r.source(printer.Tabular())
	if err != nil {
		return err
	}
	var found int
	unread, err := r.each(ctx, source, printer.KnownFieldsOnly(), func(object *document.Document) error {
		found++
		return printer.Add(object, false)
	})
	if err != nil {
		return err
	}
	// As in kubectl, an empty selection is an empty List, but absent names are nothing.
	if found > 0 || (r.Bulk(r.args) && !r.IgnoreNotFound) {
		if err := printer.Flush(r.Bulk(r.args) || len(r.args) > 1 || found+len(unread) > 1); err != nil {
			return err
		}
	}
	if len(unread) == 0 && !printer.Tabular() {
		return nil
	}
	return r.finish(found, unread)
}
