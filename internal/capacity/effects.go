package capacity

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/hpa"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/limitrange"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/quota"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/scene"
	"github.com/autoscale-plus/kubectl-autoscale-plus/internal/shell"
)

// Warnings say whether the quotas let an HPA reach its bounds, and update there. In a
// namespace that has none, nothing else is read.
func Warnings(namespace *scene.Namespace, autoscaler *hpa.HPA, suggest shell.Suggester) (warnings []string) {
	var subject *Subject
	quotas, err := namespace.Quotas()
	if len(quotas) > 0 {
		var workload *scene.Workload
		if workload, err = namespace.Target(autoscaler.Spec.ScaleTargetRef); err == nil {
			subject, err = NewSubject(namespace, workload)
		}
	}
	switch {
	case err != nil && !errors.Is(err, scene.ErrAbsent):
		return []string{"whether its max fits the quotas is unknown (" + err.Error() + "); --no-checks skips this"}
	case subject == nil:
		return nil
	}
	admission, total := subject.Admit(suggest), autoscaler.Spec.MaxReplicas
	surge, _ := subject.Surge(total)
	what, shortfalls := fmt.Sprintf("max %d does not fit", total), admission.Shortfalls(int64(total))
	if Ceiling(hpa.Min(autoscaler)) > admission.Ceiling {
		what = fmt.Sprintf("not even min %d fits", hpa.Min(autoscaler))
	}
	if len(shortfalls) == 0 {
		what, shortfalls = fmt.Sprintf("max %d fits, but not the %d more of a rollout", total, surge), admission.Shortfalls(int64(total)+int64(surge))
	}
	for _, shortfall := range shortfalls {
		warnings = append(warnings, what+": "+shortfall.String())
	}
	return warnings
}

// QuotaEffects says what a quota in its wanted form does to the namespace's workloads.
// current is nil for a new one.
func QuotaEffects(namespace *scene.Namespace, current, wanted *quota.Quota, suggest shell.Suggester) (warnings []string) {
	if current == nil {
		current = &quota.Quota{}
	}
	if equality.Semantic.DeepEqual(current.Spec, wanted.Spec) {
		return nil
	}
	wanted = wanted.DeepCopy()
	if !equality.Semantic.DeepEqual(current.Spec.ScopeSelector, wanted.Spec.ScopeSelector) {
		wanted.Status.Used = nil
	}
	for _, name := range quota.Changed(current, wanted) {
		// The rules have spoken already where the status has the use.
		if _, counted := wanted.Status.Used[name]; !counted {
			used, _ := quota.Used(wanted, name, namespace.Pods)
			warnings = append(warnings, quota.WarnBelowUsed(name, wanted.Spec.Hard[name], used)...)
		}
	}
	changed := *namespace
	changed.Quotas = func() ([]*quota.Quota, error) { return []*quota.Quota{wanted}, nil }
	rejected := newlyRejected(namespace, &changed)
	if len(rejected) > 0 {
		return append(warnings, rejected...)
	}
	autoscalers, _ := namespace.HPAs()
	for _, autoscaler := range autoscalers {
		for _, warning := range Warnings(&changed, autoscaler, suggest) {
			warnings = append(warnings, "for the HPA "+autoscaler.Name+", "+warning)
		}
	}
	return warnings
}

// RangeEffects is QuotaEffects for a limit range. wanted is nil for a delete.
func RangeEffects(namespace *scene.Namespace, name string, wanted *limitrange.Range) []string {
	ranges, err := namespace.LimitRanges()
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(other *limitrange.Range) bool { return other.Name == name })
	if wanted != nil {
		ranges = append(ranges, wanted.DeepCopy())
		limitrange.FillIn(ranges[len(ranges)-1])
	}
	changed := *namespace
	changed.LimitRanges = func() ([]*limitrange.Range, error) { return ranges, err }
	// Limit ranges reject by themselves, whether or not the quotas can be read.
	changed.Quotas = func() ([]*quota.Quota, error) {
		quotas, _ := namespace.Quotas()
		return quotas, nil
	}
	return newlyRejected(namespace, &changed)
}

func newlyRejected(before, after *scene.Namespace) (warnings []string) {
	workloads, err := before.Workloads()
	for _, workload := range workloads {
		earlier := rejections(before, workload)
		now := slices.DeleteFunc(rejections(after, workload), func(message string) bool { return slices.Contains(earlier, message) })
		if len(now) > 0 {
			warnings = append(warnings, fmt.Sprintf("the next pod of %s would be rejected: %s", workload, now[0]))
		}
	}
	if err != nil {
		warnings = append(warnings, "not every workload could be checked: "+err.Error())
	}
	return warnings
}

func rejections(namespace *scene.Namespace, workload *scene.Workload) (messages []string) {
	if subject, err := NewSubject(namespace, workload); err == nil {
		for _, rejection := range subject.Admit(shell.Suggester{}).Rejections {
			messages = append(messages, rejection.Message)
		}
	}
	return messages
}
