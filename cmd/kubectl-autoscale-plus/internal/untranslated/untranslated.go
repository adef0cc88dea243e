// Package untranslated keeps kubectl's printers from unpacking translations of help
// texts that the plugin never shows, which is a third of its start-up time.
//
// It must run before k8s.io/kubectl/pkg/cmd/get is initialised. Go takes packages
// that are ready in the order of their paths, so it may import nothing else.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

func init() {
	// If it comes too late, the only loss is time.
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil })
}
