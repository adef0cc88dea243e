package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/change"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/history"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/render"
)

// planLines is about what a terminal shows without scrolling far.
const planLines = 30

// sayPlan shows each distinct change once, with the objects that get it.
func (w *Write) sayPlan(steps []*change.Step) {
	var groups remarks
	for _, step := range steps {
		if step.Action == "" {
			continue
		}
		lines := []string{string(step.Action) + " " + step.Ref.Qualified()}
		for _, line := range step.Kind.Lines(step.Fields) {
			lines = append(lines, "  "+render.Safe(line.String()))
		}
		groups.add(step.Ref, strings.Join(lines, "\n"))
	}
	var said, unsaid int
	for _, text := range groups.texts {
		if said >= planLines {
			unsaid += len(groups.about[text])
			continue
		}
		lines := strings.Split(text, "\n")
		lines[0] += " " + render.Some(groups.about[text])
		w.env.Say(lines...)
		said += len(lines)
	}
	if unsaid > 0 {
		w.env.Say(fmt.Sprintf("... and %s; --dry-run=client lists them all", render.Count(unsaid, "other object")))
	}
}

func question(steps []*change.Step) string {
	first := steps[slices.IndexFunc(steps, func(step *change.Step) bool { return step.Action != "" })]
	verb := "Change"
	if first.Action == history.Delete {
		verb = "Delete"
	}
	return fmt.Sprintf("%s %s on %s?", verb, render.Count(countWrites(steps), "object"), first.Backend.Location())
}
