package appscaling

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// KeyIn returns what a document's spec has of a key.
func KeyIn(document []byte) Key {
	spec := gjson.GetBytes(document, "spec")
	return Key{spec.Get("serviceNamespace").Str, spec.Get("resourceId").Str, spec.Get("scalableDimension").Str}
}

// AdjustTarget completes the key of a target from a file.
func AdjustTarget(_, wanted *Target) (err error) {
	wanted.Spec.Key, err = wanted.Spec.Complete()
	return err
}

// AdjustPolicy completes the key and the type of a policy from a file.
func AdjustPolicy(_, wanted *Policy) (err error) {
	spec := &wanted.Spec
	switch {
	case spec.Tracking != nil:
		spec.PolicyType = cmp.Or(spec.PolicyType, TargetTracking)
	case spec.Predictive != nil:
		spec.PolicyType = cmp.Or(spec.PolicyType, Predictive)
	}
	spec.PolicyType = cmp.Or(spec.PolicyType, StepScaling)
	Sort(wanted)
	spec.Key, err = spec.Complete()
	return err
}
