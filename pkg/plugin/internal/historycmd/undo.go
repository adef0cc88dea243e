package historycmd

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/change"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/render"
	"github.com/autoscale-plus/kubectl-autoscale-plus/pkg/plugin/internal/cli"
)

type undoing struct {
	env        *cli.Env
	force      bool
	writeFlags *cli.WriteFlags
}

// NewUndoCommand returns the undo command.
func NewUndoCommand(env *cli.Env) *cobra.Command {
	u := &undoing{env: env}
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back a change",
		Long: `Take back a change: the latest one, or the one with this ID. Run it again to
step further back. Creates, deletes and changes to many objects can all be
undone, and so can an undo, by its ID.

It restores only the fields that the change wrote. Where someone has changed one
of them since, it leaves that object alone and shows the difference. It acts
only where the change was made, and goes to a cloud at the recorded address.
What history marks as irreversible is refused.`,
		Example: cli.Examples(`
# Take back the latest change
$ undo

# See what undoing change 12 would do
$ undo 12 --dry-run=client`),
		Args:              optionalID,
		ValidArgsFunction: completeIDs,
		RunE:              u.run,
	}
	cli.Section(cmd, "Undo", func(flags *pflag.FlagSet) {
		flags.BoolVar(&u.force, "force", false, "Also restore the fields that someone has changed since")
	})
	for _, cloud := range env.Clouds {
		cli.Section(cmd, "Undo", cloud.AddUndoFlags)
	}
	u.writeFlags = cli.AddWriteFlags(cmd)
	u.writeFlags.DefaultTimeout = time.Hour
	u.writeFlags.AddWaitFlags(cmd, "Wait until the pods or machines are back as they were")
	return cmd
}

func (u *undoing) run(cmd *cobra.Command, args []string) error {
	store, err := history.Default()
	if err != nil {
		return err
	}
	entry, err := load(store, args)
	switch {
	case err != nil:
		return err
	case entry.Running:
		return fmt.Errorf("change %d is still being sent; wait for it, or stop it with Ctrl-C", entry.ID)
	case entry.Undone == history.FullyUndone && !u.force:
		return fmt.Errorf("change %d has been undone already; --force restores its earlier values once more", entry.ID)
	}
	if namespace := *u.env.Config.Namespace; namespace != "" {
		if other := slices.IndexFunc(entry.Items, func(item history.Item) bool { return !item.Object.ClusterScoped && item.Object.Namespace != namespace }); other >= 0 {
			return fmt.Errorf("change %d touched %s, which is not in namespace %q; leave out -n, or choose another change by its ID",
				entry.ID, entry.Items[other].Object, namespace)
		}
	}
	// Someone who has named no change should see which one it is first.
	confirm := entry.Bulk || len(entry.Items) > 1 || (len(args) == 0 && u.env.Interactive())
	write, err := u.writeFlags.ToWrite(u.env, cmd, render.Table{}, cli.Scope{Bulk: confirm})
	if err != nil {
		return err
	}
	write.Undoes(entry.ID)
	write.Nothing = "It changed nothing, so there is nothing to restore."
	undo := change.Undo{Entry: entry, Lineage: store.Lineage(entry.ID), Force: u.force, Wait: u.writeFlags.Wait, Kinds: u.env.Kinds, Connect: u.env.Backend}
	requests, err := undo.Requests(cmd.Context())
	if err != nil {
		return err
	}
	u.env.Say(fmt.Sprintf("Undoing change %d, made %s ago: %s", entry.ID, render.Age(entry.Time), entry.Command))
	err = write.Run(cmd.Context(), requests)
	switch {
	case !write.Sends():
	case err == nil || write.OnlyWaitFailed():
		u.mark(store, entry, history.FullyUndone)
	case write.Applied():
		u.mark(store, entry, history.PartlyUndone)
	}
	if errors.Is(err, cli.ErrReported) && write.Sends() && !write.OnlyWaitFailed() {
		u.env.Say(fmt.Sprintf("Change %d is not fully undone. To go past it, undo an earlier one by its ID.", entry.ID))
	}
	return err
}

func (u *undoing) mark(store history.Store, entry *history.Entry, undone history.Undone) {
	if err := store.Mark(entry.ID, undone); err != nil {
		u.env.Warn(fmt.Sprintf("the history could not note the undo (%v); name the next change to undo by its ID", err))
	}
}
