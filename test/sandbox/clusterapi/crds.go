// Package clusterapi gives a sandbox Cluster API's real CRDs, example clusters, and a
// stand-in for its controllers.
package clusterapi

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/autoscale-plus/kubectl-autoscale-plus/test/programs"
)

var (
	//go:embed providers.yaml
	providers string
	//go:embed examples.yaml.tmpl
	examples string
)

// WriteCRDs writes the CRDs with one version as the stored one. There is no conversion
// webhook, so the other is served but must not be used.
func WriteCRDs(ctx context.Context, version, path string) error {
	paths, err := programs.ClusterAPI.Paths(ctx)
	if err != nil {
		return err
	}
	documents := strings.Split(providers, "\n---\n")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		documents = append(documents, string(text))
	}
	var stream bytes.Buffer
	for _, text := range documents {
		var crd unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(text), &crd); err != nil {
			return err
		}
		versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		for _, served := range versions.([]any) {
			if fields := served.(map[string]any); len(versions.([]any)) > 1 {
				// No release stores a version that it calls deprecated.
				fields["storage"], fields["deprecated"] = fields["name"] == version, fields["name"] != version
			}
		}
		if err := json.NewEncoder(&stream).Encode(&crd); err != nil {
			return err
		}
	}
	return os.WriteFile(path, stream.Bytes(), 0o600)
}

// form is what the templates need to write either version.
type form struct{ Version string }

// Old reports whether the version is v1beta1.
func (f form) Old() bool { return f.Version == "v1beta1" }

// Ref returns a reference from one live object to another.
func (f form) Ref(group, version, kind, name string) string {
	if f.Old() {
		return "{apiVersion: " + group + "/" + version + ", kind: " + kind + ", name: " + name + "}"
	}
	return "{apiGroup: " + group + ", kind: " + kind + ", name: " + name + "}"
}

var templates = template.Must(template.New("examples").Parse(examples))

// Examples returns the manifests of a ClusterClass and two clusters.
func Examples(version string) string { return render("examples", object{form: form{version}}) }

// object is the input of every template.
type object struct {
	form
	Kind, Name, Cluster, KubernetesVersion string
	// Labels and Annotations are in JSON.
	Labels, Annotations string
	Replicas            *int32
}

func render(name string, input object) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, input); err != nil {
		panic(err)
	}
	return text.String()
}
